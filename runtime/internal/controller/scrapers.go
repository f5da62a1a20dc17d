package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	authentication "k8s.io/api/authentication/v1"
	authorization "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	tokens "k8s.io/client-go/kubernetes/typed/authentication/v1"
	access "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// admitScrapers lets in the clients whose token the cluster knows, and allows the path.
// controller-runtime's own filter would link the API server, with CEL and gRPC, into every operator.
func admitScrapers(config *rest.Config, client *http.Client) (metricsserver.Filter, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 20, 30 // strangers' requests must not flood the cluster with reviews
	authenticator, authenticatorErr := tokens.NewForConfigAndClient(config, client)
	authorizer, authorizerErr := access.NewForConfigAndClient(config, client)
	reviews := &reviewer{TokenReviewsGetter: authenticator, SubjectAccessReviewsGetter: authorizer, admitted: cache.NewExpiring()}
	return func(log logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			switch code, err := reviews.judge(request); {
			case err != nil:
				log.Error(err, "A request for metrics could not be reviewed; the operator must be allowed to create tokenreviews and subjectaccessreviews")
				http.Error(w, "Authentication failed", http.StatusInternalServerError)
			case code != http.StatusOK:
				http.Error(w, http.StatusText(code), code)
			default:
				next.ServeHTTP(w, request)
			}
		}), nil
	}, errors.Join(authenticatorErr, authorizerErr)
}

type reviewer struct {
	tokens.TokenReviewsGetter
	access.SubjectAccessReviewsGetter
	// admitted holds the passes of the last minute. Their scrapers need neither the cluster nor a turn among strangers.
	admitted *cache.Expiring
	// turns has a channel for each address under review, which closes when that review ends.
	turns sync.Map
}

type pass struct {
	token        [sha256.Size]byte
	method, path string
}

// judge returns the HTTP status that a request deserves.
func (r *reviewer) judge(request *http.Request) (int, error) {
	ctx, cancel := context.WithTimeout(request.Context(), 10*time.Second)
	defer cancel()
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	shown := pass{sha256.Sum256([]byte(token)), request.Method, request.URL.Path}
	if _, ok := r.admitted.Get(shown); ok {
		return http.StatusOK, nil
	}
	address, _, _ := net.SplitHostPort(request.RemoteAddr)
	end, ok := r.awaitTurn(ctx, address)
	if !ok {
		return http.StatusTooManyRequests, nil
	}
	defer end()
	who, err := r.TokenReviews().Create(ctx, &authentication.TokenReview{Spec: authentication.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !who.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user := who.Status.User
	asked := authorization.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorization.ExtraValue{},
		NonResourceAttributes: &authorization.NonResourceAttributes{Verb: strings.ToLower(request.Method), Path: request.URL.Path},
	}
	for name, values := range user.Extra {
		asked.Extra[name] = authorization.ExtraValue(values)
	}
	answer, err := r.SubjectAccessReviews().Create(ctx, &authorization.SubjectAccessReview{Spec: asked}, metav1.CreateOptions{})
	if err != nil || !answer.Status.Allowed {
		return http.StatusForbidden, err
	}
	r.admitted.Set(shown, nil, time.Minute)
	return http.StatusOK, nil
}

// awaitTurn lets an address have one review at a time, so that a flood from one client delays no other.
func (r *reviewer) awaitTurn(ctx context.Context, address string) (end func(), ok bool) {
	for mine := make(chan struct{}); ; {
		other, taken := r.turns.LoadOrStore(address, mine)
		if !taken {
			return func() { r.turns.Delete(address); close(mine) }, true
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, false
		}
	}
}
