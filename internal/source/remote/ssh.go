package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"

	"slipway.dev/slipway/internal/source"
)

// sshSession speaks go-git's protocol over a connection of its own. go-git's SSH transport has no deadline and no limit
// on bytes, and reads the configuration of whoever runs the process.
type sshSession struct {
	client  *ssh.Client
	command *ssh.Session
	in      io.WriteCloser
	out     io.ReadCloser
	// complaint is the start of the command's standard error.
	complaint io.Reader
}

func dialSSH(ctx context.Context, u *url.URL, credentials Credentials, m *meter) (session, error) {
	config, err := sshConfig(u, credentials, m)
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: MaxSilence}).DialContext(ctx, "tcp", hostOf(u))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(MaxSilence)); err != nil {
		return nil, err
	}
	secured, channels, requests, err := ssh.NewClientConn(conn, hostOf(u), config)
	if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, source.Invalidf("the server refuses the identity, for the user %s", config.User)
	} else if err != nil {
		return nil, err
	}
	s := &sshSession{client: ssh.NewClient(secured, channels, requests)}
	if err := s.start(u.Path, m); err != nil {
		return nil, err
	}
	return s, conn.SetDeadline(time.Time{})
}

func sshConfig(u *url.URL, credentials Credentials, m *meter) (*ssh.ClientConfig, error) {
	if len(credentials.Identity) == 0 || len(credentials.KnownHosts) == 0 {
		return nil, source.Invalidf("SSH needs a Secret with the keys identity and known_hosts")
	}
	signer, err := ssh.ParsePrivateKey(credentials.Identity)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && credentials.Password != "" {
		signer, err = ssh.ParsePrivateKeyWithPassphrase(credentials.Identity, []byte(credentials.Password))
	}
	if err != nil {
		return nil, source.Invalidf("identity in its Secret: %v", err)
	}
	known, err := hostKeys(credentials.KnownHosts, hostOf(u))
	if err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{
		User: cmp.Or(u.User.Username(), "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			for _, trusted := range known {
				if bytes.Equal(trusted.Marshal(), key.Marshal()) {
					return nil
				}
			}
			return m.refuse(source.Invalidf("the server's key, %s, is not that in known_hosts", ssh.FingerprintSHA256(key)))
		},
	}
	for _, key := range known {
		if key.Type() == ssh.KeyAlgoRSA {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, key.Type())
		}
	}
	return config, nil
}

func (s *sshSession) start(path string, m *meter) (err error) {
	s.command, err = s.client.NewSession()
	if err != nil {
		return err
	}
	in, errIn := s.command.StdinPipe()
	out, errOut := s.command.StdoutPipe()
	complaint, errComplaint := s.command.StderrPipe()
	if err := errors.Join(errIn, errOut, errComplaint); err != nil {
		return err
	}
	s.in, s.out, s.complaint = in, meteredReader{io.NopCloser(out), m}, io.LimitReader(complaint, maxMessage)
	if strings.HasPrefix(path, "-") {
		return source.Invalidf("the path of a repository cannot start with a hyphen")
	}
	if strings.HasPrefix(path, "/~") {
		// As for Git itself, ssh://host/~user/app is in that user's home.
		path = path[1:]
	}
	// The server hands the command to a shell.
	return s.command.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'")
}

func (s *sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	switch err := refs.Decode(s.out); {
	case errors.Is(err, packp.ErrEmptyInput):
		said, _ := io.ReadAll(s.complaint)
		return nil, fmt.Errorf("the server does not give the repository: %s", said)
	case errors.Is(err, packp.ErrEmptyAdvRefs), err == nil && refs.IsEmpty():
		return nil, transport.ErrEmptyRemoteRepository
	case err != nil:
		return nil, err
	}
	transport.FilterUnsupportedCapabilities(refs.Capabilities)
	return refs, nil
}

func (s *sshSession) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	if err := errors.Join(request.UploadRequest.Encode(s.in), pktline.NewEncoder(s.in).EncodeString("done\n")); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(s.out)
}

// Close first says that nothing more is wanted, or the server would log a broken connection at each poll.
func (s *sshSession) Close() error {
	_ = pktline.NewEncoder(s.in).Flush()
	return s.client.Close()
}
