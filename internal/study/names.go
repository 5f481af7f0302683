package study

import (
	"slices"

	"hri_bridge/internal/mapping"
	"hri_bridge/internal/ros/names"
	"hri_bridge/internal/safety"
)

// Resolve gives an absolute name its place in the graph. The study's first
// matching remapping wins; without one, the robot's namespace, if there is a
// robot, goes in front. The node's own remappings come last.
func (s *Study) Resolve(node names.Scope, robot *Robot, kind names.Kind, name string) string {
	own := node
	own.Remappings = s.Remappings
	name, matched := own.Remap(kind, name)
	if !matched && robot != nil && robot.Namespace != "" {
		name = names.Join(robot.Namespace, name)
	}
	name, _ = node.Remap(kind, name)
	return name
}

// ResolvePlain is Resolve for a name that a rosbridge client spelled.
func (s *Study) ResolvePlain(node names.Scope, kind names.Kind, name string) (string, error) {
	expanded, err := node.Expand(name)
	if err != nil {
		return "", err
	}
	return s.Resolve(node, nil, kind, expanded), nil
}

// VelocityTopics lists what the robot's actions drive it through, with the names resolved.
func (s *Study) VelocityTopics(node names.Scope, robot *Robot) []mapping.Need {
	var topics []mapping.Need
	for _, action := range robot.Actions {
		if action.Unavailable != "" {
			continue
		}
		needs, _ := action.Needs() // A name that can be anything is not known before it is used.
		for _, need := range needs {
			need.Name = s.Resolve(node, robot, need.Kind, need.Name)
			if need.Kind == names.Topic && !need.Reads && mapping.IsVelocity(need.Type) && !slices.Contains(topics, need) {
				topics = append(topics, need)
			}
		}
	}
	return topics
}

// LimitsOn is what bounds a velocity on a resolved topic.
func (s *Study) LimitsOn(node names.Scope, topic string) safety.Limits {
	limits := s.Limits
	for _, robot := range s.Robots {
		if robot.Limits != (safety.Limits{}) &&
			slices.ContainsFunc(s.VelocityTopics(node, robot), func(need mapping.Need) bool { return need.Name == topic }) {
			limits = limits.And(robot.Limits)
		}
	}
	return limits
}
