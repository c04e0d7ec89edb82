package chart

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

// Capabilities are a member's. What is not known is taken from Helm, as `helm template` does.
type Capabilities struct {
	KubeVersion string
	APIVersions []string
}

// capabilities is a chart's .Capabilities. The type of Helm's version is not exported.
type capabilities[V any] struct {
	KubeVersion common.KubeVersion
	APIVersions apiVersions
	HelmVersion V
}

type apiVersions []string

// Has also takes group/version/Kind. A member does not report its kinds, so an API that is not Kubernetes' own is taken
// to have any.
func (served apiVersions) Has(wanted string) bool {
	if slices.Contains(served, wanted) {
		return true
	}
	i := strings.LastIndex(wanted, "/")
	if i < 0 || !slices.Contains(served, wanted[:i]) {
		return false
	}
	kind := schema.FromAPIVersionAndKind(wanted[:i], wanted[i+1:])
	return scheme.Scheme.Recognizes(kind) || !scheme.Scheme.IsVersionRegistered(kind.GroupVersion())
}

// forChart returns the capabilities once a chart's crds/ are installed.
func forChart[V any](given Capabilities, c *helm.Chart, helmVersion V) (*capabilities[V], error) {
	defaults := common.DefaultCapabilities
	caps := &capabilities[V]{defaults.KubeVersion, slices.Clone(given.APIVersions), helmVersion}
	if len(caps.APIVersions) == 0 {
		caps.APIVersions = apiVersions(slices.Clone(defaults.APIVersions))
	}
	if given.KubeVersion != "" {
		version, err := common.ParseKubeVersion(given.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("the member's version of Kubernetes: %w", err)
		}
		caps.KubeVersion = *version
	}
	if wanted := c.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, caps.KubeVersion.String()) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and not %s", wanted, caps.KubeVersion.Version)
	}
	for _, crd := range c.CRDObjects() {
		caps.APIVersions = append(caps.APIVersions, definedBy(crd.File.Data)...)
	}
	return caps, nil
}

// definedBy returns the API versions that some manifests bring. Whoever reads them next reports their faults.
func definedBy(manifests []byte) (versions []string) {
	if !bytes.Contains(manifests, []byte("CustomResourceDefinition")) && !bytes.Contains(manifests, []byte("APIService")) {
		return nil
	}
	objects, _ := manifest.Parse("", manifests)
	for _, o := range objects {
		spec := object.Map(o.Object, "spec")
		switch o.GetKind() {
		case "CustomResourceDefinition":
			for _, version := range object.Maps(spec, "versions") {
				versions = append(versions, object.String(spec, "group")+"/"+object.String(version, "name"))
			}
		case "APIService":
			versions = append(versions, object.String(spec, "group")+"/"+object.String(spec, "version"))
		}
	}
	return versions
}
