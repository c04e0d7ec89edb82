//go:build corpus

package convert

import (
	"os"
	"path/filepath"
	"testing"

	"slipway.dev/slipway/api/v1alpha1"
	files "slipway.dev/slipway/internal/source"
)

func TestRolloutsInTheCorpus(t *testing.T) {
	dir := os.Getenv("CORPUS")
	if dir == "" {
		t.Fatal("set CORPUS to the folder of manifests")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join("..", "..", dir)
	}
	for folder, want := range map[string]string{
		"cr-kruise": `echoserver: {canary: Extra, onFailure: Pause, steps: [{replicas: 20%, approval: {}},
			{replicas: 40%, soak: 10s},
			{replicas: 60%, soak: 10s}, {replicas: 80%, soak: 10s}, {replicas: 100%}]}`,
		"cr-argo-rollouts": `{rollout-analysis-step: {onFailure: Pause, steps: [{replicas: 25%, approval: {}}]},
			rollout-bluegreen: {canary: Extra, onFailure: Pause, steps: [{name: preview, replicas: 100%, approval: {}},
				{name: promoted, replicas: 100%, soak: 30s}]},
			rollout-canary: {onFailure: Pause, steps: [{replicas: 20%, approval: {}}, {replicas: 40%, soak: 40s},
				{replicas: 60%, soak: 20s}, {replicas: 80%, soak: 20s}]},
			rollout-ref-deployment: {onFailure: Pause, steps: [{replicas: 20%, soak: 10s}]}}`,
	} {
		t.Run(folder, func(t *testing.T) {
			set, err := files.ReadFiles([]string{filepath.Join(dir, folder)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			result, err := Convert(set.Objects, "")
			if err != nil {
				t.Fatal(err)
			}
			for _, loss := range result.Losses {
				t.Log(loss)
			}
			admit(t, result)
			release, _ := split(result)
			got := map[string]v1alpha1.ComponentRollout{}
			for _, c := range release.Spec.Components {
				got[c.Name] = c.Rollout
			}
			sameYAML(t, want, got)
		})
	}
}
