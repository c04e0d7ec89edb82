package sourcetest

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSH is a server that runs git-upload-pack for the user git.
type SSH struct {
	// Address is the repository's URL, and Host the server's host and port.
	Address, Host string
	// Identity is the one private key that it accepts, and KnownHosts the line that has its own key.
	Identity, KnownHosts []byte
}

// NewSSHKey returns a private key in PEM, and its signer.
func NewSSHKey(t testing.TB) ([]byte, ssh.Signer) {
	t.Helper()
	_, key, errKey := ed25519.GenerateKey(nil)
	block, errBlock := ssh.MarshalPrivateKey(key, "")
	signer, errSigner := ssh.NewSignerFromKey(key)
	if err := errors.Join(errKey, errBlock, errSigner); err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(block), signer
}

// ServeSSH serves the repository over SSH too.
func (g *Git) ServeSSH() *SSH {
	g.t.Helper()
	identity, user := NewSSHKey(g.t)
	_, host := NewSSHKey(g.t)
	config := &ssh.ServerConfig{PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if conn.User() != "git" || !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.must(err)

	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { serveSSH(g.t.Context(), conn, config) })
		}
	})
	g.t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	address := listener.Addr().String()
	return &SSH{
		Address: "ssh://git@" + address + g.Dir, Host: address,
		Identity: identity, KnownHosts: []byte(knownhosts.Line([]string{address}, host.PublicKey()) + "\n"),
	}
}

func serveSSH(ctx context.Context, conn net.Conn, config *ssh.ServerConfig) {
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var asked struct{ Command string }
			allowed := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil &&
				strings.HasPrefix(asked.Command, "git-upload-pack ")
			_ = request.Reply(allowed, nil)
			if allowed {
				runOn(ctx, channel, asked.Command)
			}
		}
	}
}

// runOn hands a command to a shell, as sshd does.
func runOn(ctx context.Context, channel ssh.Channel, command string) {
	defer func() { _ = channel.Close() }()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+command)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(gitEnv(), "PATH="+os.Getenv("PATH")), channel, channel.Stderr()
	// With the channel as its Stdin, Run would wait for the client to close that.
	in, err := cmd.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(in, channel)
		_ = in.Close()
	}()
	_ = cmd.Run()
}
