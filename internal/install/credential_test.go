package install

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

func TestARouteReplacesOnlyWhatItNames(t *testing.T) {
	const proxy, inside = "socks5://admin:pw@bastion.invalid:1080", "https://inside.invalid"
	proxyURL, err := url.Parse(proxy)
	if err != nil {
		t.Fatal(err)
	}
	admin := &rest.Config{Host: "https://admin.invalid", Proxy: http.ProxyURL(proxyURL)}
	admin.Insecure, admin.ServerName = true, "admin"
	for name, c := range map[string]struct {
		route Route
		want  clientcmdapi.Cluster
	}{
		"nothing": {Route{}, clientcmdapi.Cluster{
			Server: admin.Host, InsecureSkipTLSVerify: true, TLSServerName: "admin", ProxyURL: proxy,
		}},
		"an address with its authority": {Route{Server: inside, Authority: new([]byte("own"))}, clientcmdapi.Cluster{
			Server: inside, CertificateAuthorityData: []byte("own"), ProxyURL: proxy,
		}},
		"a public address, and no proxy": {
			Route{Server: inside, Authority: new([]byte), Proxy: new("")}, clientcmdapi.Cluster{Server: inside},
		},
		"an authority and a proxy": {Route{Authority: new([]byte), Proxy: new("http://p.invalid")}, clientcmdapi.Cluster{
			Server: admin.Host, TLSServerName: "admin", ProxyURL: "http://p.invalid",
		}},
	} {
		got, err := Cluster{Config: admin, Route: c.route}.endpoint(t.Context(), false)
		if diff := cmp.Diff(&c.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestAnInvitationThatIsOutOfDateReplacesNoCredential(t *testing.T) {
	now := time.Now()
	issued := func(server string, ago time.Duration) string {
		claims := fmt.Appendf(nil, `{"iat":%d,"exp":%d}`, now.Add(-ago).Unix(), now.Add(24*time.Hour-ago).Unix())
		token := "e30." + base64.RawURLEncoding.EncodeToString(claims) + ".x"
		text, err := tokenKubeconfig(&clientcmdapi.Cluster{Server: "https://" + server + ".invalid"}, "ns", token)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	fresh, aged, expired := issued("hub", 0), issued("hub", 13*time.Hour), issued("hub", 25*time.Hour)
	moved := issued("moved", time.Hour)
	for name, c := range map[string]struct{ stored, offered, want string }{
		"the first":             {"", aged, aged},
		"a newer one":           {aged, fresh, fresh},
		"one that was renewed":  {fresh, aged, fresh},
		"renewed, and expired":  {fresh, expired, fresh},
		"one for a new address": {fresh, moved, moved},
		"expired and unused":    {"", expired, ""},
	} {
		got, err := usableKubeconfig([]byte(c.stored), &Invitation{Kubeconfig: c.offered})
		if string(got) != c.want || strings.Contains(fmt.Sprint(err), "expired at") != (c.want == "") {
			t.Errorf("%s: got %v and\n%s", name, err, got)
		}
	}
}
