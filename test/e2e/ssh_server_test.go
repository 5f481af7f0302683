package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"hri_bridge/test/harness"
)

// sshRobot is OpenSSH's server on loopback, for the test's own account and a key made for it.
type sshRobot struct {
	dir, user string
	port      int
}

func startSSHRobot(t *testing.T) sshRobot {
	t.Helper()
	listener := harness.Must(net.Listen("tcp", "127.0.0.1:0"))
	robot := sshRobot{dir: t.TempDir(), port: listener.Addr().(*net.TCPAddr).Port}
	for name, kind := range map[string]string{"host": "ed25519", "host_ecdsa": "ecdsa", "key": "ed25519", "stranger": "ed25519"} {
		harness.Must(exec.Command("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", robot.path(name)).Output())
	}
	robot.trust(t, "known_hosts", "host")
	saveAsEditorsDo(t, robot.path("sshd_config"), fmt.Sprintf("HostKey %s/host\nHostKey %[1]s/host_ecdsa\nAuthorizedKeysFile %[1]s/key.pub\n"+
		"StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME=%[1]s\n", robot.dir))
	uid, attributes := sshAccount(t)
	robot.user = harness.Must(user.LookupId(strconv.Itoa(uid))).Username

	var serving sync.WaitGroup
	serving.Go(func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			socket := harness.Must(connection.(*net.TCPConn).File())
			server := exec.Command("/usr/sbin/sshd", "-i", "-e", "-f", robot.path("sshd_config"))
			server.Stdin, server.Stdout, server.SysProcAttr = socket, socket, attributes
			if err := server.Start(); err != nil {
				t.Error(err)
			}
			socket.Close()
			connection.Close()
			serving.Go(func() { _ = server.Wait() }) // A client that hangs up is a failure to sshd.
		}
	})
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	return robot
}

// sshAccount turns the root of a user namespace back into the user it really is: sshd would try to drop privileges that it lacks.
func sshAccount(t *testing.T) (uid int, attributes *syscall.SysProcAttr) {
	t.Helper()
	if os.Getuid() != 0 {
		return os.Getuid(), nil
	}
	mapped := strings.Fields(string(harness.Must(os.ReadFile("/proc/self/uid_map"))))
	if mapped[2] != "1" {
		// Debian's service makes this folder when it starts.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			t.Fatal(err)
		}
		return 0, nil
	}
	uid = harness.Must(strconv.Atoi(mapped[1]))
	back := []syscall.SysProcIDMap{{ContainerID: uid, HostID: 0, Size: 1}}
	return uid, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: back, GidMappings: back}
}

func (r sshRobot) path(name string) string { return filepath.Join(r.dir, name) }

func (r sshRobot) trust(t *testing.T, file, key string) {
	t.Helper()
	saveAsEditorsDo(t, r.path(file), fmt.Sprintf("[127.0.0.1]:%d %s", r.port, harness.Must(os.ReadFile(r.path(key+".pub")))))
}

// robot is a study's entry for it.
func (r sshRobot) robot(name, key, knownHosts string) string {
	return fmt.Sprintf("  %s: {plugin: shell, ssh: {host: 127.0.0.1, port: %d, user: %s, key_file: %s, known_hosts: %s}}\n", name, r.port, r.user, key, knownHosts)
}

// serve starts a bridge whose plugin has an action for each command, with the parameter text.
func (r sshRobot) serve(t *testing.T, robots string, commands map[string]string) *harness.Bridge {
	t.Helper()
	var actions []string
	for id, command := range commands {
		actions = append(actions, fmt.Sprintf(`{"id": %q, "parameterSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
			"ros2": {"payloadMapping": {"type": "ssh", "sshCommand": %q}}}`, id, command))
	}
	saveAsEditorsDo(t, r.path("shell.json"), `{"robotId": "shell", "actions": [`+strings.Join(actions, ",")+`]}`)
	saveAsEditorsDo(t, r.path("s.yaml"), "name: s\nplugins: shell.json\nrobots:\n"+robots)
	return harness.Start(t, "--study", r.path("s.yaml"))
}
