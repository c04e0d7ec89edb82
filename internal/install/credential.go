package install

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/kube"
)

// Credential is what may be said of a kubeconfig.
type Credential struct {
	Server string
	// Proxy has no password.
	Proxy string
	// Life is zero for a token that does not expire.
	Life kube.Life

	// account is the UID of the token's ServiceAccount, or "".
	account string
}

// credentialOf returns the zero value for a kubeconfig that cannot be used.
func credentialOf(kubeconfig []byte) Credential {
	config, err := kube.InlineConfig(kubeconfig)
	if err != nil {
		return Credential{}
	}
	credential := Credential{Server: config.Host, account: kube.AccountOf(config.BearerToken)}
	credential.Life, _ = kube.LifeOf(config.BearerToken)
	if proxy, err := (Cluster{Config: config}).proxy(); err == nil && proxy != nil {
		credential.Proxy = proxy.Redacted()
	}
	return credential
}

// Credential describes the invitation's kubeconfig.
func (i *Invitation) Credential() Credential { return credentialOf([]byte(i.Kubeconfig)) }

// isFromHubOf reports whether two credentials are for one hub: at one address or, if that has changed, of one account.
func (c Credential) isFromHubOf(other Credential) bool {
	return c.Server == other.Server || (c.account != "" && c.account == other.account)
}

// storedKubeconfig returns a pull agent's credential for its hub, or nothing.
func storedKubeconfig(ctx context.Context, cluster client.Client, fleet v1alpha1.Fleet) ([]byte, error) {
	secret := hubSecret(fleet, nil)
	_, err := exists(ctx, cluster, secret)
	return secret.Data[v1alpha1.KubeconfigKey], err
}

// usableKubeconfig returns the invitation's kubeconfig, or the one that the agent has renewed it to since. A partner
// accepts an invitation again to change its terms, and on a hub that caps tokens it is soon out of date.
func usableKubeconfig(stored []byte, invitation *Invitation) ([]byte, error) {
	offered, current := invitation.Credential(), credentialOf(stored)
	switch expires := offered.Life.Expires; {
	case expires.IsZero():
	case current.Server == offered.Server && current.Life.Issued.After(offered.Life.Issued):
		return stored, nil
	case expires.Before(time.Now()):
		return nil, control.Refusef("this invitation expired at %s; ask for a new one", expires.Format(time.RFC3339))
	}
	return []byte(invitation.Kubeconfig), nil
}
