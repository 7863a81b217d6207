package term

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/sessgit/sessgit/internal/proc"
)

// ErrPagerQuit is returned by a write after the reader has left the pager.
// It means "stop", not "failed": exit with status 0 and print nothing.
var ErrPagerQuit = errors.New("the pager was closed")

// Pager passes output through the user's pager.
type Pager struct {
	out io.Writer
	// command is the pager still to be started; empty if it runs, or for none.
	command    string
	process    *exec.Cmd
	input      io.WriteCloser
	interrupts chan os.Signal
}

// NewPager returns a writer to out that, if out is a terminal, goes through
// $SESSGIT_PAGER, $PAGER or less. An empty variable, or a pager that is not
// installed, means none. The pager starts at the first write; call Close.
func NewPager(out io.Writer) *Pager {
	p := &Pager{out: out}
	if takesEscapes(out) {
		p.command = pagerCommand()
	}
	return p
}

func pagerCommand() string {
	command, set := os.LookupEnv("SESSGIT_PAGER")
	if !set {
		command, set = os.LookupEnv("PAGER")
	}
	if !set {
		command = "less -FRX"
	}
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	// What uses the shell's own syntax is left for the shell to find.
	if _, err := exec.LookPath(program); err != nil && !strings.ContainsAny(program, `'"\$~=(`) {
		return ""
	}
	return command
}

func (p *Pager) Write(data []byte) (int, error) {
	if p.command != "" && len(data) > 0 {
		p.start()
	}
	if p.process == nil {
		return p.out.Write(data)
	}
	n, err := p.input.Write(data)
	if err != nil {
		return n, ErrPagerQuit
	}
	return n, nil
}

// start leaves p without a process if the shell cannot be run: the output then
// goes straight to the terminal.
func (p *Pager) start() {
	argv := proc.Shell(p.command)
	process := exec.Command(argv[0], argv[1:]...) //nolint:forbidigo // the pager
	p.command = ""
	process.Stdout, process.Stderr = p.out, os.Stderr
	if _, set := os.LookupEnv("LESS"); !set {
		process.Env = append(os.Environ(), "LESS=FRX") // or PAGER=less shows colour as codes
	}
	input, err := process.StdinPipe()
	if err != nil || process.Start() != nil {
		return
	}
	// Ctrl-C is a key of the pager. Dying of it would leave the pager and the
	// shell to fight over the terminal.
	p.interrupts = make(chan os.Signal, 1)
	signal.Notify(p.interrupts, os.Interrupt)
	p.process, p.input = process, input
}

// Close waits until the reader leaves the pager. Later writes go straight out.
func (p *Pager) Close() error {
	process := p.process
	p.process, p.command = nil, ""
	if process == nil {
		return nil
	}
	defer signal.Stop(p.interrupts)
	_ = p.input.Close() // all that matters is in the pager's exit status
	const cannotRun, notFound = 126, 127
	_ = process.Wait() // The user may quit it in any way.
	if code := process.ProcessState.ExitCode(); code == cannotRun || code == notFound {
		return fmt.Errorf("the pager %q could not be run: set SESSGIT_PAGER to another, or to nothing", process.Args[2])
	}
	return nil
}
