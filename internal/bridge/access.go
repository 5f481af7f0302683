package bridge

import (
	"github.com/spf13/pflag"

	"hri_bridge/internal/access"
	"hri_bridge/internal/server"
)

type accessSettings struct{}

func (*accessSettings) declare(*pflag.FlagSet) {}

type accessPart struct{ gate *server.Gate }

func (b *Bridge) loadAccess() error {
	b.gate = &server.Gate{}
	return nil
}

// rosRole is the role of the nodes in the graph.
func (b *Bridge) rosRole() access.Role { return access.Admin }
