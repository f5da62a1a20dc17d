package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A Target is the object or the collection that a request's path names.
type Target struct{ APIVersion, Namespace, Plural, Name, Subresource string }

// TargetOf reads a path. ok is false for one that names no resource, such as /version.
func TargetOf(path string) (target Target, ok bool) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case len(parts) > 2 && parts[0] == "api":
		target.APIVersion, parts = parts[1], parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		target.APIVersion, parts = parts[1]+"/"+parts[2], parts[3:]
	default:
		return target, false
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		target.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	target.Plural, target.Name, target.Subresource = parts[0], parts[1], parts[2]
	return target, true
}

// MediaType returns a message's Content-Type, without its parameters.
func MediaType(header http.Header) string {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return mediaType
}

// Peek returns the contents of a body, and leaves them to be read again.
func Peek(body *io.ReadCloser) ([]byte, error) {
	if *body == nil {
		return nil, nil
	}
	text, err := io.ReadAll(io.LimitReader(*body, int64(limit.HTTPBody.Max())+1))
	_ = (*body).Close()
	*body = io.NopCloser(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return text, limit.HTTPBody.Check(len(text))
}

// AsJSON converts a request's body from YAML or from protobuf, which kubectl
// and client-go send for built-in kinds.
func AsJSON(body []byte, mediaType string) ([]byte, error) {
	if json.Valid(body) {
		return body, nil
	}
	if mediaType != runtime.ContentTypeProtobuf {
		return yaml.YAMLToJSON(body)
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(object)
}

// SetBody replaces a request's body.
func SetBody(request *http.Request, mediaType string, body []byte) {
	request.Header.Set("Content-Type", mediaType)
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
}

// PreferJSON stops a request from asking for protobuf, if it also takes JSON.
func PreferJSON(request *http.Request) {
	if accept := request.Header.Get("Accept"); strings.HasPrefix(accept, runtime.ContentTypeProtobuf+",") {
		request.Header.Set("Accept", strings.TrimSpace(strings.TrimPrefix(accept, runtime.ContentTypeProtobuf+",")))
	}
}
