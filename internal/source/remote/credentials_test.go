package remote

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestCredentialsOf(t *testing.T) {
	type keys = map[string]string
	docker := func(auths string) keys { return keys{corev1.DockerConfigJsonKey: `{"auths": {` + auths + `}}`} }
	const own = "oci://registry.example/app"
	basic := Credentials{Username: "ci", Password: "s3cret"}
	for name, tt := range map[string]struct {
		url  string
		keys keys
		want Credentials
		err  outcome
	}{
		"login with line ends": {own, keys{"username": "ci\n", "password": "s3cret\r\n"}, basic, outcome{}},
		"token and CA":         {own, keys{"bearerToken": "t", "ca.crt": "c"}, Credentials{BearerToken: "t", CA: []byte("c")}, outcome{}},
		"SSH": {
			own, keys{"ssh-privatekey": "k", "known_hosts": "h"}, Credentials{Identity: []byte("k"), KnownHosts: []byte("h")}, outcome{},
		},
		"docker login": {
			own, docker(`"a.example": {"password": "other"}, "registry.example": {"username": "ci", "password": "s3cret"}`), basic, outcome{},
		},
		"Docker Hub":       {"oci://docker.io/a/b", docker(`"https://index.docker.io/v1/": {"auth": "Y2k6czNjcmV0"}`), basic, outcome{}},
		"host in capitals": {own, docker(`"Registry.example": {"auth": "Y2k6czNjcmV0"}`), basic, outcome{}},
		"other port":       {own, docker(`"registry.example:5000": {"password": "s3cret"}`), Credentials{}, invalid("no login for")},
		"malformed":        {own, docker(`"registry.example": {"auth": "s3cret"}`), Credentials{}, invalid("is malformed")},
		"other keys":       {own, keys{"token": "s3cret", "key": "s3cret"}, Credentials{}, invalid("it has key, token")},
	} {
		t.Run(name, func(t *testing.T) {
			secret := &corev1.Secret{Data: map[string][]byte{}}
			for key, value := range tt.keys {
				secret.Data[key] = []byte(value)
			}
			got, err := CredentialsOf(secret, tt.url)
			tt.err.check(t, err)
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
