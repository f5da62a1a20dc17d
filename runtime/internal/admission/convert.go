package admission

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// serveConversion answers a ConversionReview, for every kind. controller-runtime's
// handler needs a Go type for each version.
func (s *Server) serveConversion(writer http.ResponseWriter, request *http.Request) {
	var review apiextensionsv1.ConversionReview
	body := http.MaxBytesReader(writer, request.Body, int64(limit.HTTPBody.Max()))
	if err := json.NewDecoder(body).Decode(&review); err != nil {
		http.Error(writer, "the body is no ConversionReview: "+err.Error(), http.StatusBadRequest)
		return
	} else if review.Request == nil {
		http.Error(writer, "the ConversionReview has no request", http.StatusBadRequest)
		return
	}
	review.Request, review.Response = nil, s.convertAll(request.Context(), review.Request)
	writer.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(writer).Encode(review) // the API server reports an answer that breaks off
}

// convertAll puts each result in its original's place, so that a long list is held once.
func (s *Server) convertAll(ctx context.Context, request *apiextensionsv1.ConversionRequest) *apiextensionsv1.ConversionResponse {
	for i, object := range request.Objects {
		var err error
		if request.Objects[i].Raw, err = s.convert(ctx, object.Raw, request.DesiredAPIVersion); err != nil {
			return &apiextensionsv1.ConversionResponse{UID: request.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}}
		}
	}
	return &apiextensionsv1.ConversionResponse{UID: request.UID, ConvertedObjects: request.Objects, Result: metav1.Status{Status: metav1.StatusSuccess}}
}

func (s *Server) convert(ctx context.Context, object []byte, desired string) ([]byte, error) {
	apiVersion := rawjson.String(object, "apiVersion")
	if apiVersion == desired {
		return object, nil
	}
	kind := schema.FromAPIVersionAndKind(apiVersion, rawjson.String(object, "kind")).GroupKind()
	job := s.converterOf(kind)
	if job == nil {
		return nil, fmt.Errorf("no watch converts %s; add 'convert' to its watch, or take the conversion webhook out of its CRD", kind)
	}
	request := Request{Job: job, Webhook: job.Convert, Operation: Convert, Object: object, DesiredAPIVersion: desired}
	answer := s.review(ctx, request)
	if answer.Denial != nil {
		request.Kind = &plugin.Kind{Kind: kind.Kind, Namespaced: true}
		return nil, fmt.Errorf("converting %s to %s: %s", request.ref(), desired, answer.Denial.Message)
	}
	return answer.Object, nil
}

// converterOf returns the job that converts a kind, or nil.
func (s *Server) converterOf(kind schema.GroupKind) *reconcile.Job {
	for i, job := range s.Jobs {
		if job.Convert != nil && job.GroupKind() == kind {
			return &s.Jobs[i]
		}
	}
	return nil
}
