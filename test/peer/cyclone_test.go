package peer_test

import (
	"bytes"
	"testing"

	"go.uber.org/goleak"

	"hri_bridge/internal/qos"
	"hri_bridge/internal/ros/rostest"
	"hri_bridge/test/peer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTwoPeersExchangeMessagesAndCalls(t *testing.T) {
	domain := rostest.Domain(t)
	one, other := peer.StartCyclone(t, domain), peer.StartCyclone(t, domain, peer.Named("other"))
	sample := []byte{0, 1, 0, 0, 4, 0, 0, 0, 'a', 'b', 'c', 0}

	one.Advertise("/chatter", "std_msgs/msg/String", qos.Latched(1)).Publish(sample)
	if got := other.Subscribe("/chatter", "std_msgs/msg/String", qos.Latched(1)).Next(); !bytes.Equal(got, sample) {
		t.Errorf("received %x, want %x", got, sample)
	}

	one.Serve("/shout", "test/srv/Shout", bytes.ToUpper)
	if got := other.NewClient("/shout", "test/srv/Shout").Call(sample); !bytes.Equal(got, bytes.ToUpper(sample)) {
		t.Errorf("the response is %x, want %x in upper case", got, sample)
	}
}
