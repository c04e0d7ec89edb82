package convert

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// milvusCredentials keeps the credentials that containers are given in plain text out of the Release.
type milvusCredentials struct {
	source
	secret string
	values map[string]string
}

// hide returns the variables at a path, with those that are credentials read from the Secret. Their keys start with scope.
func (c *milvusCredentials) hide(path, scope string, env []corev1.EnvVar) []corev1.EnvVar {
	env = slices.Clone(env)
	for i, v := range env {
		literal := withoutReferences(v.Value)
		if !holdsCredential(v.Name, literal) {
			continue
		}
		if literal != strings.ReplaceAll(v.Value, "$$", "$") {
			c.refuse(index(path, i)+".value", "looks like a credential, and a Secret would not expand the variable in it: "+
				"put the whole value in a Secret, and use valueFrom")
		}
		if c.values == nil {
			c.values = map[string]string{}
		}
		key := scope + "." + v.Name
		c.values[key] = literal
		env[i] = secretVariable(v.Name, c.secret, key)
	}
	return env
}

// checkCommand refuses a command line with a credential in it.
func (c *milvusCredentials) checkCommand(path string, command []string) {
	if spellsOutCredential(strings.Join(command, " ")) {
		c.refuse(path, "seems to hold a credential, which all who may read a Release would see: "+
			"put it in a variable, and refer to that")
	}
}

// checkProbes refuses probes with a credential in them.
func (c *milvusCredentials) checkProbes(path string, probes *milvusProbes) {
	if probes == nil {
		return
	}
	for _, probe := range []*corev1.Probe{probes.Startup, probes.Liveness, probes.Readiness} {
		switch {
		case probe == nil:
		case probe.Exec != nil:
			c.checkCommand(path, probe.Exec.Command)
		case probe.HTTPGet != nil:
			for _, header := range probe.HTTPGet.HTTPHeaders {
				if holdsCredential(header.Name, header.Value) {
					c.refuse(path, "a probe's header %s would be seen by all who may read a Release: "+
						"use an exec probe that takes it from a variable", header.Name)
				}
			}
		}
	}
}

// checkVolumes refuses a credential among a CSI driver's attributes.
func (c *milvusCredentials) checkVolumes(path string, volumes []corev1.Volume) {
	for i, volume := range volumes {
		if volume.CSI == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(volume.CSI.VolumeAttributes)) {
			if holdsCredential(key, volume.CSI.VolumeAttributes[key]) {
				c.refuse(index(path, i)+".csi.volumeAttributes."+key, "seems to hold a credential, which all who may read "+
					"a Release would see: put it in a Secret, and name that in nodePublishSecretRef")
			}
		}
	}
}

// hideIn returns copies of some containers, without their credentials.
func (c *milvusCredentials) hideIn(path, scope string, containers []corev1.Container) (hidden []corev1.Container) {
	for i, container := range containers {
		at := index(path, i)
		container = *container.DeepCopy()
		container.Env = c.hide(at+".env", scope+"."+container.Name, container.Env)
		c.checkCommand(at+".command", container.Command)
		c.checkCommand(at+".args", container.Args)
		c.checkProbes(at, &milvusProbes{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe})
		hidden = append(hidden, container)
	}
	return hidden
}

func (c *milvusCredentials) objects() []runtime.Object {
	if len(c.values) == 0 {
		return nil
	}
	return []runtime.Object{
		&corev1.Secret{TypeMeta: coreType("Secret"), ObjectMeta: metav1.ObjectMeta{Name: c.secret}, StringData: c.values},
	}
}

func secretVariable(name, secret, key string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
		LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key,
	}}}
}
