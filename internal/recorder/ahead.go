package recorder

import (
	"iter"

	"github.com/sessgit/sessgit/internal/agent"
)

// A run of decoded items ends at either limit.
const (
	runItems = 128
	runBytes = 256 << 10
)

// decoded is an item with the cursor as it stood. The last of all has only that, or an error.
type decoded struct {
	item   agent.Item
	cursor agent.Cursor
	err    error
	last   bool
}

// decodeAhead is [agent.Transcript.Decode] on a core of its own, a little ahead of
// the caller. So o.Taken must not depend on what the caller does with the items.
func decodeAhead(t *agent.Transcript, cursor *agent.Cursor, o agent.Options) iter.Seq2[agent.Item, error] {
	return func(yield func(agent.Item, error) bool) {
		runs, stop := make(chan []decoded, 2), make(chan struct{})
		go decodeRuns(t, *cursor, o, runs, stop)
		defer func() {
			close(stop)
			for range runs { // until the transcript is no longer being read
			}
		}()
		for run := range runs {
			for i := range run {
				d := &run[i]
				*cursor = d.cursor
				if d.last && d.err == nil || !yield(d.item, d.err) {
					return
				}
			}
		}
	}
}

func decodeRuns(t *agent.Transcript, cursor agent.Cursor, o agent.Options, runs chan<- []decoded, stop <-chan struct{}) {
	defer close(runs)
	run, end := make([]decoded, 0, runItems), decoded{last: true}
	for item, err := range t.Decode(&cursor, o) {
		if err != nil {
			end.err = err
			break
		}
		run = append(run, decoded{item: item, cursor: cursor})
		if len(run) < runItems && item.Offset-run[0].item.Offset < runBytes {
			continue
		}
		select {
		case runs <- run:
			run = make([]decoded, 0, runItems)
		case <-stop:
			return
		}
	}
	end.cursor = cursor
	runs <- append(run, end)
}
