package qos

import (
	"fmt"
	"strings"
	"time"
)

// Conflict is one policy that keeps a publisher and a subscriber apart.
type Conflict struct {
	Policy    string
	Offered   string
	Requested string
}

// Conflicts is every such policy of one pair. It is empty when they match.
type Conflicts []Conflict

func (c Conflicts) String() string {
	parts := make([]string, len(c))
	for i, conflict := range c {
		parts[i] = fmt.Sprintf("%s differs: the publisher offers %s, the subscriber requires %s",
			conflict.Policy, conflict.Offered, conflict.Requested)
	}
	return strings.Join(parts, "; ")
}

// Compare applies DDS's rule that a publisher must offer at least what a
// subscriber requests.
func Compare(offered, requested Profile) Conflicts {
	var conflicts Conflicts
	if requested.Reliable && !offered.Reliable {
		conflicts = append(conflicts, Conflict{"reliability", offered.Reliability(), requested.Reliability()})
	}
	if requested.TransientLocal && !offered.TransientLocal {
		conflicts = append(conflicts, Conflict{"durability", offered.Durability(), requested.Durability()})
	}
	if longer(offered.Deadline, requested.Deadline) {
		conflicts = append(conflicts, Conflict{"deadline", spell(offered.Deadline), spell(requested.Deadline)})
	}
	if offered.Liveliness < requested.Liveliness {
		conflicts = append(conflicts, Conflict{"liveliness", offered.Liveliness.String(), requested.Liveliness.String()})
	}
	if longer(offered.Lease, requested.Lease) {
		conflicts = append(conflicts, Conflict{"liveliness lease", spell(offered.Lease), spell(requested.Lease)})
	}
	return conflicts
}

func longer(offered, requested time.Duration) bool {
	return requested != 0 && (offered == 0 || offered > requested)
}

func spell(period time.Duration) string {
	if period == 0 {
		return "infinite"
	}
	return period.String()
}
