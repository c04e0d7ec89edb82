package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/test/fleet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachCluster(t *testing.T, f *fleet.Fleet, folder string, act func(c client.Client, file string, hub bool)) {
	ctrllog.SetLogger(logr.Discard())
	for _, cluster := range []*fleet.Cluster{f.Hub, &f.Members[0].Cluster, &f.Members[1].Cluster} {
		c, err := client.New(cluster.Config, client.Options{})
		must(t, err)
		act(c, filepath.Join(folder, cluster.Name+".json"), cluster == f.Hub)
	}
}

// save writes what Slipway keeps of the Release, an object to a line. The Job is left out, so that only the member's
// record says that it has run.
func save(t *testing.T, f *fleet.Fleet, folder string) {
	must(t, os.Mkdir(folder, 0o755))
	eachCluster(t, f, folder, func(c client.Client, file string, hub bool) {
		kinds := []string{
			"v1 Namespace", "v1 ConfigMap", "v1 Secret", "v1 Service", "apps/v1 Deployment", "apps/v1 StatefulSet",
			"batch/v1 CronJob",
		}
		if hub {
			kinds = []string{
				"slipway.dev/v1alpha1 Release", "slipway.dev/v1alpha1 Work", "v1 Secret",
				"coordination.k8s.io/v1 Lease",
			}
		}
		var lines []string
		for _, kind := range kinds {
			var list unstructured.UnstructuredList
			list.SetAPIVersion(strings.Fields(kind)[0])
			list.SetKind(strings.Fields(kind)[1] + "List")
			must(t, c.List(t.Context(), &list))
			for _, o := range list.Items {
				if !strings.Contains(o.GetName(), name) && o.GetLabels()["slipway.dev/release"] != name &&
					o.GetName() != "slipway-epoch" {
					continue
				}
				for _, field := range []string{
					"metadata.uid", "metadata.resourceVersion", "metadata.ownerReferences", "spec.clusterIP",
					"spec.clusterIPs",
				} {
					unstructured.RemoveNestedField(o.Object, strings.Split(field, ".")...)
				}
				line, err := json.Marshal(o.Object)
				must(t, err)
				lines = append(lines, string(line))
			}
		}
		must(t, os.WriteFile(file, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644))
	})
}

// load puts saved objects back with their field managers and, on the hub, their status.
func load(t *testing.T, f *fleet.Fleet, folder string) {
	eachCluster(t, f, folder, func(c client.Client, file string, hub bool) {
		data, err := os.ReadFile(file)
		must(t, err)
		var objects []*unstructured.Unstructured
		must(t, json.Unmarshal(data, &objects))
		for _, saved := range objects {
			o := saved.DeepCopy()
			must(t, client.IgnoreNotFound(c.Delete(t.Context(), o)))
			must(t, c.Create(t.Context(), o))
			// A Release's status counts by its generation, which only changes of the spec bring back.
			for o.GetKind() == "Release" && o.GetGeneration() < saved.GetGeneration() {
				o.Object["spec"] = saved.DeepCopy().Object["spec"]
				if o.GetGeneration()+1 < saved.GetGeneration() {
					must(t, unstructured.SetNestedField(o.Object, fmt.Sprint("generation-", o.GetGeneration()), "spec",
						"namespace"))
				}
				must(t, c.Update(t.Context(), o))
			}
			if status := saved.Object["status"]; hub && status != nil {
				o.Object["status"] = status
				must(t, c.Status().Update(t.Context(), o))
			}
			if !hub {
				managers, err := json.Marshal(saved.GetManagedFields())
				must(t, err)
				must(t, c.Patch(t.Context(), o,
					client.RawPatch(types.MergePatchType,
						[]byte(`{"metadata":{"managedFields":`+string(managers)+`}}`))))
			}
		}
	})
}
