package trial

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"hri_bridge/internal/trial/bag"
	"hri_bridge/internal/trial/journal"
)

// archive folds a trial's journal into its bag. The bag's events are always
// the journal's first, so their number says where to go on after a crash.
type archive struct {
	dir     string
	lock    *os.File
	journal *os.File
	bag     *bag.Bag
	// offset is the end of the records that have been folded, and manifest counts those.
	offset   int64
	manifest Manifest
	damage   string
}

// openArchive takes over the folder's lock.
func openArchive(dir string, lock *os.File, manifest Manifest) (*archive, error) {
	a := &archive{dir: dir, lock: lock, manifest: manifest}
	var err error
	if a.journal, err = os.OpenFile(filepath.Join(dir, journalFile), os.O_RDWR|os.O_APPEND, 0); err == nil {
		a.bag, err = bag.Resume(filepath.Join(dir, manifest.Storage))
	}
	if err != nil {
		a.journal.Close()
		lock.Close()
		return nil, err
	}
	return a, nil
}

// fold stores the journal's new records and the given samples, or nothing.
func (a *archive) fold(samples []bag.Message) error {
	info, err := a.journal.Stat()
	if err != nil {
		return err
	}
	// The bag must not get ahead of what a power cut would leave of the journal.
	if err := a.journal.Sync(); err != nil {
		return err
	}
	summary, offset, stored := a.manifest.Summary, a.offset, a.bag.Count(EventsTopic)
	err = a.bag.Write(func(add func(bag.Message) error) error {
		offset, err = scanJournal(a.journal, a.offset, info.Size(), &summary, func(messages []bag.Message) error {
			if summary.Events <= stored {
				return nil
			}
			return addAll(add, messages)
		})
		if errors.Is(err, journal.ErrDamaged) {
			a.damage = describeDamage(err)
		} else if err != nil {
			return err
		}
		return addAll(add, samples)
	})
	if err == nil {
		a.manifest.Summary, a.offset = summary, offset
	}
	return err
}

// scanJournal counts each event in summary, and then visits its messages.
func scanJournal(file *os.File, from, to int64, summary *Summary, visit func([]bag.Message) error) (int64, error) {
	return journal.Scan(file, from, to, func(record []byte) error {
		text, messages, err := decodeEntry(record)
		if err != nil {
			return err
		}
		summary.count(outlineOf(text))
		return visit(messages)
	})
}

func addAll(add func(bag.Message) error, messages []bag.Message) error {
	for _, message := range messages {
		if err := add(message); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) writeMetadata() error {
	text, err := a.bag.Metadata()
	if err != nil {
		return err
	}
	return replaceFile(filepath.Join(a.dir, bag.MetadataFile), text)
}

// seal ends a trial whose journal is all folded. Each step can be repeated.
func (a *archive) seal(problem string) error {
	if a.manifest.State == Running {
		a.manifest.State = Interrupted
	}
	a.manifest.Problem = cmp.Or(a.damage, problem)
	if err := a.writeMetadata(); err != nil {
		return err
	}
	if err := a.manifest.write(a.dir); err != nil {
		return err
	}
	if err := a.lock.Sync(); err != nil {
		return err
	}
	// What follows the damage may still be of use to somebody.
	if a.damage != "" {
		return nil
	}
	return os.Remove(a.journal.Name())
}

func describeDamage(err error) string { return err.Error() + ", so later events may be missing" }

func (a *archive) close() {
	a.bag.Close()
	a.journal.Close()
	a.lock.Close()
}
