//go:build soak

package soak

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"hri_bridge/test/harness"
)

// parentNetwork names the namespace of the test process that started this one.
const parentNetwork = "SOAK_PARENT_NETWORK"

// network is a network namespace that the running test has made for itself. Nothing else here runs nft.
type network struct{ t *testing.T }

// inOwnNetwork runs the test again in a new process with a new network namespace, and there calls body.
func inOwnNetwork(t *testing.T, body func(network)) {
	t.Helper()
	current := harness.Must(os.Readlink("/proc/self/ns/net"))
	parent := os.Getenv(parentNetwork)
	if parent == "" {
		rerun(t, current)
		return
	}
	if parent == current {
		t.Fatal("refusing to filter packets: this is not a new network namespace")
	}
	for _, link := range harness.Must(net.Interfaces()) {
		if link.Flags&net.FlagUp != 0 {
			t.Fatalf("refusing to filter packets: %s is up, so this is not a new network namespace", link.Name)
		}
	}
	own := network{t}
	own.run("ip", "link", "set", "lo", "up")
	own.run("nft", "add table inet faults; add chain inet faults input { type filter hook input priority 0; }")
	body(own)
}

func rerun(t *testing.T, current string) {
	t.Helper()
	child := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^")+"$")
	child.Env = append(os.Environ(), parentNetwork+"="+current, "HRI_BRIDGE_BINARY="+harness.Binary(t), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	output, err := child.CombinedOutput()
	if t.Logf("%s", output); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in a network namespace of its own: %v", err)
	}
}

func (n network) run(program string, arguments ...string) string {
	n.t.Helper()
	output, err := exec.Command(program, arguments...).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

// drop loses the packets that any of the nftables expressions matches, until mend is called.
func (n network) drop(matches ...string) (mend func()) {
	n.t.Helper()
	for _, match := range matches {
		n.run("nft", "add rule inet faults input "+match+" counter drop")
	}
	return func() {
		n.t.Helper()
		if rules := n.run("nft", "list chain inet faults input"); strings.Contains(rules, "counter packets 0 ") {
			n.t.Errorf("a rule dropped nothing:\n%s", rules)
		}
		n.run("nft", "flush chain inet faults input")
	}
}
