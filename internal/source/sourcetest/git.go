package sourcetest

import (
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Git is one repository, served by `git http-backend`.
type Git struct {
	*Server
	// Address is the repository's URL, and Dir its work tree.
	Address, Dir string
}

// NewGit serves an empty repository whose default branch is main.
func NewGit(t testing.TB) *Git {
	t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	g := &Git{Dir: filepath.Join(root, "app"), Server: serve(t, &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Env: append(gitEnv(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	})}
	g.Address = g.URL + "/app"
	g.must(os.Mkdir(g.Dir, 0o700))
	g.Run("init", "--initial-branch=main")
	return g
}

func gitEnv() []string { return []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"} }

// Run runs git in the work tree, and returns its output.
func (g *Git) Run(args ...string) string {
	g.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = g.Dir, gitEnv()
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.t.Fatalf("git %s: %v: %s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes some files over those that are there, and returns the commit's hash.
func (g *Git) Commit(files Files) string {
	g.t.Helper()
	files.Write(g.t, g.Dir)
	g.Run("add", "--all")
	g.Run("commit", "--allow-empty", "--message=change")
	return g.Run("rev-parse", "HEAD")
}

// Fetches returns how often a commit has been downloaded.
func (g *Git) Fetches() int { return g.Count("POST /app/git-upload-pack") }
