package bridge

import "github.com/spf13/pflag"

type appSettings struct{}

func (*appSettings) declare(*pflag.FlagSet) {}

type appsPart struct{}

func (b *Bridge) startApps() error { return nil }
