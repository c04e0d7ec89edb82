package source

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

// TakeValues takes out of the input the Secrets and ConfigMaps that its Release reads values from, and returns their data.
func TakeValues(set *manifest.Set) (map[v1alpha1.ObservedSource]map[string][]byte, error) {
	taken := map[v1alpha1.ObservedSource]map[string][]byte{}
	if set.Release == nil {
		return taken, nil
	}
	for _, values := range ValuesOf(set.Release) {
		name := IdentifyValues(*values)
		if data, err := take(set, name); err != nil {
			return nil, err
		} else if data != nil {
			taken[name] = data
		}
	}
	return taken, nil
}

// TakeCredentials does the same for the Secrets that its sources are reached with.
func TakeCredentials(set *manifest.Set) (secrets []*corev1.Secret, err error) {
	if set.Release == nil {
		return nil, nil
	}
	for _, name := range CredentialsOf(set.Release) {
		secret := &corev1.Secret{}
		secret.Name = name
		if secret.Data, err = take(set, v1alpha1.ObservedSource{Kind: v1alpha1.SourceSecret, Name: name}); err != nil {
			return nil, err
		} else if secret.Data != nil {
			secrets = append(secrets, secret)
		}
	}
	return secrets, nil
}

// take returns nil if the input has no such object.
func take(set *manifest.Set, name v1alpha1.ObservedSource) (map[string][]byte, error) {
	at := indexOf(set, name.Kind, name.Name)
	if at < 0 {
		return nil, nil
	}
	o, secret, configMap := set.Objects[at], &corev1.Secret{}, &corev1.ConfigMap{}
	var into runtime.Object = configMap
	if name.Kind == v1alpha1.SourceSecret {
		into = secret
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, into) != nil {
		// The converter's error may quote a value.
		return nil, &InvalidError{manifest.Error{Position: o.Position, Message: o.String() + " is malformed"}}
	}
	set.Objects = slices.Delete(set.Objects, at, at+1)
	return manifest.Data(manifest.Data(secret.Data, secret.StringData), configMap.Data), nil
}

func indexOf(set *manifest.Set, kind, name string) int {
	return slices.IndexFunc(set.Objects, func(o manifest.Object) bool {
		return o.GetAPIVersion() == "v1" && o.GetKind() == kind && o.GetName() == name
	})
}
