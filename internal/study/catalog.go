package study

import (
	"hri_bridge/internal/cdr"
	"hri_bridge/internal/diag"
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
	"hri_bridge/internal/plugin"
)

// Catalog is everything that a bridge serves.
type Catalog struct {
	// Loose holds the plugins given outside any study, each a robot named by its robotId.
	Loose *Study
	Named []*Study
}

// Pick finds the study that a client asked for. With no name, that is the only
// study there is or, failing that, the loose plugins.
func (c *Catalog) Pick(name string) (*Study, error) {
	switch {
	case name == "" && len(c.Named) == 1:
		return c.Named[0], nil
	case name == "" && (len(c.Named) == 0 || len(c.Loose.Robots) > 0):
		return c.Loose, nil
	}
	known := make([]string, len(c.Named))
	for i, study := range c.Named {
		if known[i] = study.Name; study.Name == name {
			return study, nil
		}
	}
	if name == "" {
		return nil, outcome.Errorf(outcome.UnknownStudy, "choose a study with ?study=NAME%s", diag.Suggest("", known))
	}
	return nil, outcome.Errorf(outcome.UnknownStudy, "there is no study %.100q%s", name, diag.Suggest(name, known))
}

// All lists the loose plugins and every study.
func (c *Catalog) All() []*Study { return append([]*Study{c.Loose}, c.Named...) }

// LoadLoose reads plugins outside any study. An error means that a file could
// not be used at all; an action that cannot run is only a warning here, and is
// listed as unavailable.
func LoadLoose(paths []string, policy plugin.Policy, types *cdr.Types) (*Study, diag.List) {
	loader := plugin.Loader{Policy: policy}
	for _, path := range paths {
		loader.Load(path)
	}
	loose, problems := &Study{}, loader.Problems
	for _, loaded := range loader.Plugins {
		actions, unusable := mapping.Compile(loaded, types)
		for _, problem := range unusable {
			problems.Warnf(problem.Position, "%s", problem.Message)
		}
		loose.Robots = append(loose.Robots, &Robot{Name: loaded.RobotID, Plugin: loaded, Actions: actions})
	}
	return loose, problems
}
