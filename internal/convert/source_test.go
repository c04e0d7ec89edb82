package convert

import (
	"strings"
	"testing"
)

func TestAWrongValueIsRefusedWithItsExactPath(t *testing.T) {
	for input, want := range map[string]string{
		milvusObject("db", "components: {proxy: {resources: {limits: {memory: 4GB}}}}"): "in:2: Milvus ai/db: " +
			"spec.components.proxy.resources.limits[memory] must be a quantity",
		milvusObject("db", "components: {env: [{name: A}, {name: B, value: 5}]}"): "spec.components.env[1].value must be a string",
		appImageWith("", "resources: {requests: {memory: 4GB}}"): "spec.deployTemplates[0].spec.containers[0]." +
			"resources.requests[memory] must be a quantity",
		argo("Rollout", "web", "strategy: {canary: {steps: [{}, {setWeight: many}]}}"): "steps[1].setWeight must be a number",
	} {
		if _, err := run(t, input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
