package qos_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hri_bridge/internal/qos"
)

func parse(t *testing.T, object string) qos.Spec {
	t.Helper()
	spec, err := qos.Parse([]byte(object))
	if err != nil {
		t.Fatalf("%s: %v", object, err)
	}
	return spec
}

func TestASpecChangesOnlyThePoliciesThatItNames(t *testing.T) {
	base := qos.Profile{Reliable: true, Depth: 10, Lifespan: time.Minute}
	for object, want := range map[string]string{
		``:                                 "reliable, volatile, keep_last 10, lifespan 1m0s",
		`null`:                             "reliable, volatile, keep_last 10, lifespan 1m0s",
		`{"depth": 0}`:                     "reliable, volatile, keep_last 10, lifespan 1m0s",
		`{"depth": 5.0, "lifespan": null}`: "reliable, volatile, keep_last 5, lifespan 1m0s",
		`{"reliability": "BEST_EFFORT", "durability": "transient_local", "depth": 1}`:   "best_effort, transient_local, keep_last 1, lifespan 1m0s",
		`{"history": "keep_all", "deadline": 0.1, "lifespan": "infinite"}`:              "reliable, volatile, keep_all, deadline 100ms",
		`{"deadline": {"secs": 1, "nsecs": 5e8}, "lifespan": {"sec": 2, "nanosec": 0}}`: "reliable, volatile, keep_last 10, deadline 1.5s, lifespan 2s",
	} {
		spec := parse(t, object)
		for _, got := range []qos.Profile{spec.ForPublisher(base, nil), spec.ForSubscription(base, nil)} {
			if got.String() != want {
				t.Errorf("%s: got %s, want %s", object, got, want)
			}
		}
	}
}

func TestABadSpecIsRefusedByPolicyWithWhatIsAllowed(t *testing.T) {
	for object, want := range map[string]string{
		`"reliable"`:                     "qos: want an object",
		`{"reliability": "sure"}`:        `qos.reliability: want one of reliable, best_effort, best_available, got "sure"`,
		`{"depth": -1}`:                  "qos.depth: want an integer from 0 to 10000",
		`{"depth": 10001}`:               "qos.depth: want an integer from 0 to 10000",
		`{"depth": 1.5}`:                 "qos.depth: want an integer from 0 to 10000",
		`{"deadline": -1}`:               "qos.deadline: want seconds",
		`{"deadline": 1e30}`:             "qos.deadline: want seconds",
		`{"deadline": {"ms": 100}}`:      "qos.deadline: want seconds",
		`{"lifespan": "best_available"}`: "qos.lifespan: want seconds",
		`{"reliable": true}`:             "qos.reliable: unknown policy",
		`{"depth": "x", "history": 1}`:   `got "x"; qos.history: want one of`,
	} {
		if _, err := qos.Parse([]byte(object)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", object, err, want)
		}
	}
}

func TestBestAvailableMatchesEveryPeerAndKeepsWhatTheyShare(t *testing.T) {
	spec := parse(t, `{"reliability": "best_available", "durability": "best_available", "deadline": "best_available"}`)
	strict := qos.Profile{Reliable: true, TransientLocal: true, Deadline: time.Second}
	peers := []qos.Profile{strict, {}, {Reliable: true, Deadline: time.Minute}, {TransientLocal: true}}
	for _, one := range peers {
		for _, other := range peers {
			pair := []qos.Profile{one, other}
			publisher, subscription := spec.ForPublisher(qos.Profile{}, pair), spec.ForSubscription(qos.Profile{}, pair)
			for _, peer := range pair {
				if conflicts := append(qos.Compare(publisher, peer), qos.Compare(peer, subscription)...); len(conflicts) > 0 {
					t.Errorf("among %v: %s", pair, conflicts)
				}
			}
			if one == other && subscription != one {
				t.Errorf("a subscription to %v asks for %v", one, subscription)
			}
		}
	}
}

func TestCompareNamesEveryPolicyThatDiffers(t *testing.T) {
	strict := qos.Profile{Reliable: true, TransientLocal: true, Deadline: time.Second, Liveliness: qos.ManualByTopic, Lease: time.Second}
	lax := qos.Profile{Lease: time.Minute}
	want := strings.Join([]string{
		"reliability differs: the publisher offers best_effort, the subscriber requires reliable",
		"durability differs: the publisher offers volatile, the subscriber requires transient_local",
		"deadline differs: the publisher offers infinite, the subscriber requires 1s",
		"liveliness differs: the publisher offers automatic, the subscriber requires manual_by_topic",
		"liveliness lease differs: the publisher offers 1m0s, the subscriber requires 1s",
	}, "; ")
	if got := qos.Compare(lax, strict).String(); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if conflicts := append(qos.Compare(strict, lax), qos.Compare(strict, strict)...); len(conflicts) > 0 {
		t.Errorf("offering enough conflicts: %s", conflicts)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"reliability": "best_effort", "depth": 3, "deadline": {"secs": 1}, "lifespan": 0.5}`))
	f.Fuzz(func(t *testing.T, object []byte) {
		spec, _ := qos.Parse(object)
		if got := spec.ForPublisher(qos.Default(), nil); got.Depth < 1 || got.Depth > qos.MaxDepth || got.Deadline < 0 || got.Lifespan < 0 {
			t.Errorf("%s gives %+v", object, got)
		}
	})
}
