package qos

// BestAvailable is the spec that matches as many peers as can be matched.
func BestAvailable() Spec {
	return Spec{reliability: bestAvailable, durability: bestAvailable, deadline: period{set: true, best: true}}
}

// Latches reports whether the spec asks outright for transient-local durability.
func (s Spec) Latches() bool { return s.durability == "transient_local" }
