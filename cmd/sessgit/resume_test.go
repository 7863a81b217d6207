package main

import (
	"maps"
	"os"
	"testing"

	"github.com/sessgit/sessgit/internal/testutil"
)

func TestResumeRebuildsADeletedProject(t *testing.T) {
	t.Parallel()
	const build = `mkdir -p src/deep empty/inner private; printf 'a\r\nb' > crlf; printf '\0\377' > src/deep/bin
		echo x > run.sh; echo s > private/note; chmod 755 run.sh; chmod 600 private/note; chmod 700 private
		chmod 444 crlf; ln -s src/deep link; ln -s nowhere dangling; : > 'with space'`
	for name, last := range map[string]string{"completed": "", "failed": "rm -rf src link; echo junk > run.sh; touch new; exit 1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := testutil.NewHome(t)
			dir := home.Mkdir("project")
			home.MustSessgit(dir, "run", "-m", "Build", "--", "sh", "-ec", build)
			want := testutil.ReadTree(t, dir)
			if last != "" {
				if got := home.Sessgit(dir, "run", "-m", "Break", "--", "sh", "-c", last); got.Code != 1 {
					t.Fatalf("the failing turn: %+v", got)
				}
			}
			if err := os.RemoveAll(dir); err != nil {
				t.Fatal(err)
			}
			home.Mkdir("project")

			home.MustSessgit(dir, "resume")
			if got := testutil.ReadTree(t, dir); !maps.Equal(got, want) {
				t.Errorf("resume gave\n%q\nwant\n%q", got, want)
			}
			home.MustSessgit(dir, "run", "-m", "Go on", "--", "true")
			home.Fsck(home.MustSessgit(dir, "path"))
		})
	}
}
