package chart

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helm "helm.sh/helm/v4/pkg/chart/v2"
)

// checkSchemas holds values to the schemas of a chart and its dependencies. Helm's own check would follow a schema's $ref
// to any URL, and to any file of the hub's.
func checkSchemas(c *helm.Chart, values map[string]any) error {
	var errs []error
	if c.Schema != nil {
		if err := checkSchema(c.Schema, values); err != nil {
			errs = append(errs, fmt.Errorf("the values do not meet the schema of %s: %w", c.Name(), err))
		}
	}
	for _, dependency := range c.Dependencies() {
		if own, ok := values[dependency.Name()].(map[string]any); ok {
			errs = append(errs, checkSchemas(dependency, own))
		}
	}
	return errors.Join(errs...)
}

func checkSchema(text []byte, values map[string]any) error {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("values.schema.json: %w", err)
	}
	dropOutsideRefs(document)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		return err
	}
	if err := schema.Validate(values); err != nil {
		_, problems, _ := strings.Cut(err.Error(), "\n")
		return errors.New(problems)
	}
	return nil
}

// dropOutsideRefs leaves unchecked what a schema describes by a reference to another document.
func dropOutsideRefs(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			dropOutsideRefs(item)
		}
	case map[string]any:
		if ref, ok := v["$ref"].(string); ok && !strings.HasPrefix(ref, "#") {
			delete(v, "$ref")
		}
		for _, item := range v {
			dropOutsideRefs(item)
		}
	}
}
