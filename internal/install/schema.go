package install

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// specSchema is the schema of a kind's spec, in the two forms that the API server's validators take.
type specSchema struct {
	values     spec.Schema
	structural *schema.Structural
}

// specSchemas returns the schemas by kind.
var specSchemas = sync.OnceValues(func() (map[string]*specSchema, error) {
	crds, err := CRDs()
	if err != nil {
		return nil, err
	}
	schemas := map[string]*specSchema{}
	for _, crd := range crds {
		schemas[crd.Spec.Names.Kind], err = newSpecSchema(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
		if err != nil {
			return nil, err
		}
	}
	return schemas, nil
})

func newSpecSchema(props apiextensionsv1.JSONSchemaProps) (*specSchema, error) {
	var internal apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&props, &internal, nil)
	if err != nil {
		return nil, err
	}
	s := &specSchema{}
	s.structural, err = schema.NewStructural(&internal)
	text, errMarshal := json.Marshal(props)
	return s, errors.Join(err, errMarshal, json.Unmarshal(text, &s.values))
}

// CheckSchema validates a Release's spec offline, as CheckSpec does.
func CheckSchema(release *v1alpha1.Release) error { return CheckSpec("Release", &release.Spec) }

// CheckSpec validates the spec of one of Slipway's kinds offline, against its CRD's enums, bounds, patterns and list
// keys. Each line of the error starts with a field's path. CEL rules are not run.
func CheckSpec[Spec any](kind string, typed *Spec) error {
	schemas, err := specSchemas()
	if err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return err
	}
	s := schemas[kind]
	var faults []error
	for _, fault := range validate.NewSchemaValidator(&s.values, nil, "spec", strfmt.Default).Validate(content).Errors {
		// The API server drops nulls before it looks.
		path, message, found := strings.Cut(fault.Error(), " in body ")
		if found && !strings.HasSuffix(message, `: "null"`) {
			faults = append(faults, object.FieldErrorf(path, "%s", message))
		}
	}
	for _, fault := range listtype.ValidateListSetsAndMaps(field.NewPath("spec"), s.structural, content) {
		faults = append(faults, object.FieldErrorf(fault.Field, "%s", fault.ErrorBody()))
	}
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(faults...)
}
