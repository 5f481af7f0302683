package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"hri_bridge/test/harness"
)

// mountSmallDisk needs the mount namespace that scripts/isolated gives.
func mountSmallDisk(t *testing.T, size string) string {
	t.Helper()
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size); errors.Is(err, syscall.EPERM) {
		t.Skip("mounting a small disk is not permitted here")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

// commandUntilKilled keeps several commands under way, and lists those whose results came with no warning.
func commandUntilKilled(socket *websocket.Conn) (answered []string) {
	const underWay = 4
	for number := 0; ; number++ {
		frame := fmt.Appendf(nil, `{"op":"hri_execute","id":"%d","action":"say","parameters":{"text":"%[1]d"}}`, number)
		_ = socket.WriteMessage(websocket.TextMessage, frame) // Results may still wait to be read.
		if number < underWay {
			continue
		}
		_, text, err := socket.ReadMessage()
		if err != nil {
			return answered
		}
		if reply := gjson.ParseBytes(text); reply.Get("op").Str == "hri_result" && !reply.Get("warnings").Exists() {
			answered = append(answered, reply.Get("id").Str)
		}
	}
}

func TestEveryAnsweredCommandSurvivesAKillAtARandomMoment(t *testing.T) {
	t.Parallel()
	for round := range 5 {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Parallel()
			lab := startTrialLab(t, harness.Conf{})
			harness.Want(t, lab.wizard.Ask("hri_trial_start", `"trial":"p01"`), "status", "succeeded")
			lab.say("first")
			socket, results := lab.DialRaw("").Conn, make(chan []string)
			go func() { results <- commandUntilKilled(socket) }()
			moment := rand.N(1200 * time.Millisecond)
			time.Sleep(moment)
			lab.End(syscall.SIGKILL)
			answered := <-results
			t.Logf("killed after %v and %d results", moment, len(answered))

			rows := exportTrial(t, lab.DataDir, "default/p01")
			harness.Want(t, rows[0], "trial_state", "interrupted")
			recorded := trialColumn(rows, "parameters.text")
			sorted := slices.Sorted(slices.Values(recorded))
			for _, text := range append(answered, "first") {
				if _, found := slices.BinarySearch(sorted, text); !found {
					t.Fatalf("command %s was answered, and is not among the %d recorded", text, len(recorded))
				}
			}

			harness.Conf{DataDir: lab.DataDir}.Start(t).Stop()
			if _, err := os.Stat(filepath.Join(lab.DataDir, "trials", "default", "p01", "journal")); err == nil {
				t.Error("the next bridge did not recover the trial")
			}
			recovered := exportTrial(t, lab.DataDir, "default/p01")
			harness.Want(t, recovered[0], "trial_state", "interrupted")
			wantTrialColumn(t, recovered, "parameters.text", recorded...)
			if published := exportTrial(t, lab.DataDir, "default/p01", "--topic", "/speech"); len(published) != len(trialColumn(rows, "sent.0.name")) {
				t.Errorf("the bag has %d messages for %d commands", len(published), len(recorded))
			}
		})
	}
}

func TestAKilledTrialIsReadWholeFromAReadOnlyDisk(t *testing.T) {
	t.Parallel()
	lab := startTrialLab(t, harness.Conf{DataDir: mountSmallDisk(t, "4m")})
	lab.wizard.Ask("hri_trial_start", `"trial":"p01"`)
	lab.say("last words")
	harness.Run(t, "trial", "list", "--data-dir", lab.DataDir).Want(t, 0, "default/p01  running")
	lab.End(syscall.SIGKILL)
	if err := syscall.Mount("", lab.DataDir, "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY, ""); err != nil {
		t.Fatal(err)
	}
	wantTrialColumn(t, exportTrial(t, lab.DataDir, "default/p01"), "parameters.text", "last words")
	harness.Run(t, "trial", "report", "default/p01", "--data-dir", lab.DataDir).Want(t, 0, "This trial was interrupted", "last words")
	harness.Run(t, "trial", "recover", "--data-dir", lab.DataDir).Want(t, 1, "read-only")
}

func TestAFullDiskIsToldAtOnceHoldsUpNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	lab := startTrialLab(t, harness.Conf{DataDir: mountSmallDisk(t, "2m")})
	velocities, watcher := lab.robot.Listen("/cmd_vel", "geometry_msgs/msg/Twist"), lab.Dial("")
	lab.wizard.Ask("hri_trial_start", `"trial":"p01"`)
	ballast := filepath.Join(lab.DataDir, "ballast")
	// Each round takes what the bridge's temporary files have given back.
	fill := func() {
		file := harness.Must(os.OpenFile(ballast, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
		defer file.Close()
		if _, err := file.Write(make([]byte, 2<<20)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
	}
	var said []string
	var result gjson.Result
	for i := range 40 {
		fill()
		said = append(said, fmt.Sprintf("%0200d", i))
		result = lab.say(said[i])
		harness.Want(t, result, "status", "succeeded")
	}
	harness.WantText(t, result.Get("warnings").Raw, "only in memory", "no space left")
	harness.WantText(t, watcher.Next("status", "level", "error").Get("msg").Str, "default/p01", "recording has failed")
	harness.WantText(t, lab.wizard.Ask("hri_trial_status", "").Get("values.trial.problem").Str, "no space left")

	lab.wizard.Begin("hri_execute", `"action":"drive","parameters":{"linear":0.1,"duration":20}`)
	velocities.Until("linear.x", "0.1")
	harness.Want(t, lab.wizard.Ask("hri_halt", ""), "status", "succeeded")
	velocities.Until("linear.x", "0")
	harness.Want(t, lab.wizard.Ask("hri_trial_stop", ""), "error.code", "recording_failed")
	harness.Want(t, lab.wizard.Ask("hri_trial_start", `"trial":"p02"`), "error.code", "recording_failed")

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	watcher.Next("hri_trial", "trial.state", "complete", "trial.problem", "")
	rows := exportTrial(t, lab.DataDir, "default")
	harness.Want(t, rows[0], "trial_state", "complete")
	wantTrialColumn(t, rows, "parameters.text", said...)
	harness.WantText(t, fmt.Sprint(trialColumn(rows, "op")), "hri_halt")
}
