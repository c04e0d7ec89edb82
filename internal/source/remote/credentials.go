package remote

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/internal/source"
)

// Credentials are what a source's Secret holds. The zero value is none.
type Credentials struct {
	Username, Password, BearerToken string
	CA, Certificate, Key            []byte
	Identity, KnownHosts            []byte
}

// CredentialsOf reads a Secret for a source. It takes only the keys that are meant for one, so that the right to write a
// Release is no way to send any other to a server.
func CredentialsOf(secret *corev1.Secret, sourceURL string) (Credentials, error) {
	data := secret.Data
	text := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	c := Credentials{
		Username: text(corev1.BasicAuthUsernameKey), Password: text(corev1.BasicAuthPasswordKey), BearerToken: text("bearerToken"),
		CA: data["ca.crt"], Certificate: data[corev1.TLSCertKey], Key: data[corev1.TLSPrivateKeyKey],
		Identity: data["identity"], KnownHosts: data["known_hosts"],
	}
	if key := data[corev1.SSHAuthPrivateKey]; key != nil {
		c.Identity = key
	}
	if config := data[corev1.DockerConfigJsonKey]; config != nil {
		login, err := dockerLogin(config, sourceURL)
		if err != nil {
			return c, source.Invalidf("the Secret %s: %v", secret.Name, err)
		}
		c.Username, c.Password, c.BearerToken = login.Username, login.Password, login.RegistryToken
	}
	if len(c.Password)+len(c.BearerToken)+len(c.CA)+len(c.Key)+len(c.Identity) == 0 {
		return c, source.Invalidf("the Secret %s has none of the keys password, bearerToken, %s, ca.crt, tls.key and identity; it has %s",
			secret.Name, corev1.DockerConfigJsonKey, strings.Join(slices.Sorted(maps.Keys(data)), ", "))
	}
	return c, nil
}

func dockerLogin(data []byte, sourceURL string) (authn.AuthConfig, error) {
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	if json.Unmarshal(data, &config) != nil {
		// The decoder's error may quote a password.
		return authn.AuthConfig{}, source.Invalidf("%s is malformed", corev1.DockerConfigJsonKey)
	}
	own, err := parse(sourceURL)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	for _, server := range slices.Sorted(maps.Keys(config.Auths)) {
		host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(server, "https://"), "http://"), "/")
		if registryHost(host) == registryHost(own.Host) {
			return config.Auths[server], nil
		}
	}
	return authn.AuthConfig{}, source.Invalidf("%s has no login for %s", corev1.DockerConfigJsonKey, own.Host)
}

// registryHost gives Docker Hub's several names one form.
func registryHost(host string) string {
	host = strings.ToLower(host)
	if host == "docker.io" || host == "registry-1.docker.io" {
		return "index.docker.io"
	}
	return host
}

func (c Credentials) secrets() []string {
	return []string{c.Password, c.BearerToken, c.Username + ":" + c.Password}
}

// tlsConfig trusts the CA beside the system's.
func (c Credentials) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if len(c.CA) > 0 {
		pool, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !pool.AppendCertsFromPEM(c.CA) {
			return nil, source.Invalidf("ca.crt in its Secret holds no certificate in PEM")
		}
		config.RootCAs = pool
	}
	if len(c.Key) > 0 {
		pair, err := tls.X509KeyPair(c.Certificate, c.Key)
		if err != nil {
			return nil, source.Invalidf("tls.crt and tls.key in its Secret: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
