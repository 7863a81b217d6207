package disk

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

const (
	killed    = -1
	untouched = "d/ d/x=X old=OLD"
)

type outcome struct {
	testutil.Result
	dir, tree, log string
}

// runScript runs comma-separated steps under a fault, in a folder that is untouched.
func runScript(t *testing.T, fault, script string) outcome {
	t.Helper()
	h := testutil.NewHome(t).Unprivileged()
	dir, tmp, log := h.Mkdir("w"), h.Mkdir("tmp"), filepath.Join(h.Temp, "log")
	testutil.WriteFiles(t, dir, map[string]string{"old": "OLD", "d/x": "X"})
	h.Env = append(h.Env, "SESSGIT_FAULT="+fault, "SESSGIT_FAULT_LOG="+log, "TMPDIR="+tmp)
	program := testutil.Build(t, "./internal/disk/testdata/script", "faults")
	o := outcome{Result: h.Run(h.Command(dir, program, strings.Split(script, ",")...)), dir: dir}
	o.tree = summarise(t, dir)
	listed, _ := os.ReadFile(log)
	o.log = string(listed)
	if left := summarise(t, tmp); left != "" {
		t.Errorf("left in TMPDIR: %s", left)
	}
	return o
}

func summarise(t *testing.T, dir string) string {
	var words []string
	tree := testutil.ReadTree(t, dir)
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		switch fields := strings.SplitN(tree[path], " ", 3); fields[0] {
		case "dir":
			words = append(words, path+"/")
		case "link":
			words = append(words, path+">"+fields[1])
		default:
			words = append(words, path+"="+fields[2])
		}
	}
	return strings.Join(words, " ")
}

func TestFaultModes(t *testing.T) {
	const script = "open old,write old abcd,write old ef,sync old,mkdir e"
	for _, c := range []struct {
		fault, tree, says string
		code              int
	}{
		{"", "d/ d/x=X e/ old=OLDabcdef", "", 0},
		{"count", "d/ d/x=X e/ old=OLDabcdef", "", 0},
		{"eio:2", "d/ d/x=X e/ old=OLDabef", "write old: input/output error\n", 0},
		{"enospc:5", "d/ d/x=X old=OLDabcdef", "mkdir e: no space left on device\n", 0},
		{"full:2", "d/ d/x=X old=OLDab", strings.ReplaceAll("write old:\nwrite old:\nsync old:\nmkdir e:\n", ":", ": no space left on device"), 0},
		{"kill:3", "d/ d/x=X old=OLDabcd", "", killed},
		{"kill:end", "d/ d/x=X e/ old=OLDabcdef", "", killed},
		{"torn:3", "d/ d/x=X old=OLDabcde", "", killed},
		{"power:4", untouched, "", killed},
		{"power:5", "d/ d/x=X old=OLDabcdef", "", killed},
		{"power:6", "d/ d/x=X e/ old=OLDabcdef", "", 0},
		{"flood:1", untouched, "", 125},
		{"kill:0", untouched, "", 125},
		{"eio:end", untouched, "", 125},
	} {
		if o := runScript(t, c.fault, script); o.tree != c.tree || o.Stdout != c.says || o.Code != c.code {
			t.Errorf("%+v: got %+v", c, o)
		}
	}
}

func TestLogListsChangesAndMarksTheFault(t *testing.T) {
	const want = `1 mkdir "e"
2 rename "e/new" from "old" FAULT
3 syncdir "e"
`
	if o := runScript(t, "eio:2", "mkdir e,rename old e/new,syncdir e"); o.log != want {
		t.Errorf("got\n%swant\n%s", o.log, want)
	}
}

func TestPowerCutKeepsOnlyWhatWasSynced(t *testing.T) {
	for _, c := range []struct{ script, power, content string }{
		{"create n,write n N", untouched, "d/ d/x=X n= old=OLD"},
		{"create n,write n N,sync n", untouched, "d/ d/x=X n=N old=OLD"},
		{"create n,write n N,syncdir .", "d/ d/x=X n= old=OLD", "d/ d/x=X n= old=OLD"},
		{"create n,write n N,sync n,syncdir d", untouched, "d/ d/x=X n=N old=OLD"},
		{"create old,write old N", untouched, untouched},
		{"open old,truncate old", untouched, untouched},
		{"open old,write old 1,sync old,write old 2,seal old", "d/ d/x=X old=OLD1", "d/ d/x=X old=OLD1"},
		{"create n,rename n old,write n N,syncdir .", "d/ d/x=X old=", "d/ d/x=X old="},
		{"create n,write n N,sync n,rename n old", untouched, "d/ d/x=X old=N"},
		{"rename old d/y,syncdir d", "d/ d/x=X d/y=OLD old=OLD", "d/ d/x=X d/y=OLD"},
		{"rename old d/y,syncdir .", "d/ d/x=X", "d/ d/x=X d/y=OLD"},
		{"link old l,symlink old s", untouched, "d/ d/x=X l=OLD old=OLD s>old"},
		{"symlink d s,syncdir .,remove s/x,remove s", untouched + " s>d", "d/ old=OLD"},
		{"remove d,remove old,mkdir old", untouched, "old/"},
		{"remove d/x,syncdir d,remove d,mkdir e,syncdir e", "d/ old=OLD", "e/ old=OLD"},
		{"remove d,syncdir .", "old=OLD", "old=OLD"},
		{"mkdir e,replace e/n N,seal e", untouched, "d/ d/x=X e/ e/n=N old=OLD"},
		{"mkdir e,mkdir e/f,replace e/f/n N,rename e g,syncdir .", "d/ d/x=X g/ old=OLD", "d/ d/x=X g/ g/f/ g/f/n=N old=OLD"},
		{"rename d e,replace e/y Y,mkdir d", "d/ d/x=X d/y=Y old=OLD", "d/ e/ e/x=X e/y=Y old=OLD"},
		{"mkdir e,syncdir .,rename d e/d,syncdir e", "e/ e/d/ e/d/x=X old=OLD", "e/ e/d/ e/d/x=X old=OLD"},
		{"remove d/x,seal d", untouched, "d/ old=OLD"},
		{"mkdir d,rename missing old,remove no/such", untouched, untouched},
		{"ensure e/f,replace e/f/n N", "d/ d/x=X e/ e/f/ e/f/n=N old=OLD", "d/ d/x=X e/ e/f/ e/f/n=N old=OLD"},
	} {
		for fault, want := range map[string]string{"power:end": c.power, "content:end": c.content} {
			if o := runScript(t, fault, c.script); o.tree != want || o.Code != killed {
				t.Errorf("%s after %s:\ngot  %s (%+v)\nwant %s", fault, c.script, o.tree, o.Result, want)
			}
		}
	}
}

func TestPowerCutBringsBackTheSameInode(t *testing.T) {
	o := runScript(t, "power:end", "link old l,syncdir .,remove l")
	a, errA := os.Stat(filepath.Join(o.dir, "old"))
	b, errB := os.Stat(filepath.Join(o.dir, "l"))
	if errA != nil || errB != nil || !os.SameFile(a, b) {
		t.Errorf("the link came back as another file: %+v", o)
	}
}

func TestWriteFileLeavesOldOrNewAtEveryFault(t *testing.T) {
	for _, mode := range []string{"eio", "enospc", "full", "kill", "torn", "power", "content"} {
		for n := 1; n <= 5; n++ { // open, write, sync, rename, syncdir
			o := runScript(t, fmt.Sprintf("%s:%d", mode, n), "replace old NEW")
			want := " old=OLD"
			if n == 5 && mode != "power" {
				want = " old=NEW"
			}
			if reported := o.Code == killed || o.Stdout != ""; !reported || !strings.HasSuffix(o.tree, want) {
				t.Errorf("%s:%d: got %+v, want%s", mode, n, o, want)
			}
			if mode == "eio" && strings.Contains(o.tree, ".tmp") {
				t.Errorf("%s:%d: a temporary file stayed: %s", mode, n, o.tree)
			}
		}
	}
}

func TestNoGoroutineGetsPastAPowerCut(t *testing.T) {
	for n := 1; n <= 40; n += 3 {
		o := runScript(t, fmt.Sprintf("power:%d", n), "replace-eight n NEW")
		if o.Code != killed || strings.Count(o.log, "\n") != n || !strings.HasSuffix(o.log, " FAULT\n") {
			t.Fatalf("power:%d: %+v", n, o)
		}
		// A file has its name if and only if its rename came before a syncdir.
		done := o.log[:strings.LastIndex(o.log[:len(o.log)-1], "\n")+1]
		synced := done[:max(strings.LastIndex(done, "syncdir"), 0)]
		for i := range 8 {
			want := strings.Contains(synced, fmt.Sprintf(`rename "n%d"`, i))
			if got := strings.Contains(o.tree, fmt.Sprintf(" n%d=NEW", i)); got != want {
				t.Errorf("power:%d: n%d kept: %t, want %t\n%s%s", n, i, got, want, o.log, o.tree)
			}
		}
	}
}
