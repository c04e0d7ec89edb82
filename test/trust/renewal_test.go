package trust

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/fleet"
)

// An API server issues no token that lives less than ten minutes, so a relay in front of the hub stands in for the
// passing of time: it takes a token that looks nearly expired for the real one.
func TestAnAgentRenewsItsCredential(t *testing.T) {
	t.Parallel()
	ctx, hub, member := t.Context(), admin(t, sandbox.Hub), admin(t, &sandbox.Members[1].Cluster)
	invitation, err := install.Invite(ctx, install.Cluster{Client: hub, Config: sandbox.Hub.Config},
		install.InviteOptions{Name: "erin-1", Domain: "erin"})
	must(t, err)
	issued, err := kube.InlineConfig([]byte(invitation.Kubeconfig))
	must(t, err)

	aged := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"iat":1,"exp":2}`)) + ".x"
	target, err := url.Parse(issued.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(issued))
	must(t, err)
	var renewedSeen atomic.Bool
	relay := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+aged {
			r.Header.Set("Authorization", "Bearer "+issued.BearerToken)
		} else {
			renewedSeen.Store(true)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)

	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: v1alpha1.AgentHubSecret},
	}
	secret.StringData = map[string]string{v1alpha1.KubeconfigKey: fmt.Sprintf(
		`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: u, user: {token: %q}}]}`,
		relay.URL, aged)}
	must(t, member.Create(ctx, secret))
	connection, err := agent.NewPull("erin-1", "", sandbox.Members[1].Config, logr.Discard()).Connect(ctx)
	must(t, err)

	fleet.Eventually(t, patience, func() error {
		must(t, member.Get(ctx, client.ObjectKeyFromObject(secret), secret))
		must(t, connection.Client.List(ctx, &v1alpha1.WorkList{},
			client.InNamespace(v1alpha1.MemberNamespace("erin-1"))))
		if bytes.Contains(secret.Data[v1alpha1.KubeconfigKey], []byte(aged)) || !renewedSeen.Load() {
			return errors.New("the aged token is still stored, or still in use")
		}
		return nil
	})
}
