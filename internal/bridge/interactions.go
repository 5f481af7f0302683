package bridge

import "github.com/spf13/pflag"

type interactionSettings struct{}

func (*interactionSettings) declare(*pflag.FlagSet) {}

type interactionsPart struct{}

func (b *Bridge) startInteractions() error { return nil }
