package execution

import (
	"hri_bridge/internal/mapping"
	"hri_bridge/internal/outcome"
)

func (a *action) runShell(mapping.Shell) error {
	return outcome.Errorf(outcome.Unavailable, "%s has no ssh target", a.robot.Name)
}

func (a *action) rehearseShell(command mapping.Shell) error { return a.runShell(command) }
