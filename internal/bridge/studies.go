package bridge

import (
	"github.com/spf13/pflag"

	"hri_bridge/internal/study"
)

type studySettings struct{ Plugins []string }

func (s *studySettings) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.Plugins, "plugins", nil, "a plugin file, folder or repository at this `path`; repeatable")
}

type studiesPart struct{ catalog *study.Catalog }

// Catalog is what the bridge serves now.
func (b *Bridge) Catalog() *study.Catalog { return b.catalog }

func (b *Bridge) loadStudies() error {
	policy, err := b.Settings.Definitions.Policy()
	if err != nil {
		return err
	}
	loose, problems := study.LoadLoose(b.Settings.Plugins, policy, b.Types)
	b.catalog = &study.Catalog{Loose: loose}
	return b.report(problems)
}

func (b *Bridge) watchStudies() error { return nil }
