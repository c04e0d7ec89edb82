package shipping

import (
	"cmp"
	"io/fs"
	"os"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"slipway.dev/slipway/internal/install"
)

// Flux's archive of a repository drops symbolic links.
func TestTheChartIsPlainFilesAndHasEveryCRD(t *testing.T) {
	err := fs.WalkDir(os.DirFS(inRepository(".")), "charts", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !entry.Type().IsRegular() {
			t.Errorf("%s is no plain file", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	names, err := fs.Glob(install.CRDFiles(), "crds/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatalf("%d CRDs: %v", len(names), err)
	}
	for _, name := range names {
		if read(t, "charts/slipway/generated/"+name) != read(t, "internal/install/"+name) {
			t.Errorf("the chart's %s differs; run `make generate`", name)
		}
	}
}

// OpenShift's restricted SCC refuses any user or group outside the range of the namespace.
func TestNoDeploymentNamesAUser(t *testing.T) {
	for _, d := range []*appsv1.Deployment{install.HubDeployment("i"), install.AgentDeployment("", "m", "i")} {
		pod := d.Spec.Template.Spec
		own, container := pod.SecurityContext, pod.Containers[0].SecurityContext
		if cmp.Or(own.RunAsUser, own.RunAsGroup, own.FSGroup, container.RunAsUser, container.RunAsGroup) != nil {
			t.Errorf("%s names a user or a group", d.Name)
		}
		if !*own.RunAsNonRoot {
			t.Errorf("%s may run as root", d.Name)
		}
	}
}
