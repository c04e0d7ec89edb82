package install

import (
	"context"
	"crypto/sha256"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
)

// pushKubeconfig lets the hub act in a member as the agent.
func pushKubeconfig(ctx context.Context, member Cluster, fleet v1alpha1.Fleet, fromInside bool) ([]byte, error) {
	secret := pushToken(fleet)
	if err := apply(ctx, member, secret); err != nil {
		return nil, err
	}
	err := poll(ctx, func(ctx context.Context) (bool, error) {
		_, err := exists(ctx, member, secret)
		return len(secret.Data[corev1.ServiceAccountTokenKey]) > 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the controller manager to fill %s with a token: %w",
			describe(member, secret), err)
	}
	endpoint, err := member.endpoint(ctx, fromInside)
	if err != nil {
		return nil, err
	}
	return tokenKubeconfig(endpoint, fleet.Namespace(), string(secret.Data[corev1.ServiceAccountTokenKey]))
}

// pullKubeconfig lets a member's agent act on the hub. The fingerprint stays the same for as long as earlier
// kubeconfigs work.
func pullKubeconfig(
	ctx context.Context, hub Cluster, member string, fromInside bool,
) (kubeconfig []byte, fingerprint string, err error) {
	account := agentAccount(v1alpha1.MemberNamespace(member), member)
	if _, err := exists(ctx, hub, account); err != nil {
		return nil, "", err
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(kube.TokenLifetime.Seconds()))},
	}
	if err := hub.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, "", fmt.Errorf("request the agent's token: %w", err)
	}
	endpoint, err := hub.endpoint(ctx, fromInside)
	if err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s%s",
		account.UID, endpoint.Server, endpoint.CertificateAuthorityData, endpoint.ProxyURL))
	kubeconfig, err = tokenKubeconfig(endpoint, account.Namespace, request.Status.Token)
	return kubeconfig, fmt.Sprintf("%x", sum[:8]), err
}

func tokenKubeconfig(endpoint *clientcmdapi.Cluster, namespace, token string) ([]byte, error) {
	const name = "slipway"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: endpoint},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
}
