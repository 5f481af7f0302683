package bridge

import "github.com/spf13/pflag"

type profileSettings struct{}

func (*profileSettings) declare(*pflag.FlagSet) {}

type profilesPart struct{}

func (b *Bridge) loadProfiles() error { return nil }

func (b *Bridge) startProfiles() error { return nil }
