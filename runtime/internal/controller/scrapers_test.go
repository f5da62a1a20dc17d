package controller

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
)

func TestAnAdmittedScraperOutlastsABriefOutage(t *testing.T) {
	var down atomic.Bool
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		asked, _ := io.ReadAll(request.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"status": {"authenticated": %t, "allowed": %t}}`, strings.Contains(string(asked), "known"), strings.Contains(string(asked), "/metrics"))
	}))
	defer cluster.Close()
	filter, err := admitScrapers(&rest.Config{Host: cluster.URL}, cluster.Client())
	if err != nil {
		t.Fatal(err)
	}
	handler, _ := filter(logr.Discard(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, step := range []struct {
		down                bool
		token, method, path string
		want                int
	}{
		{false, "known", "GET", "/metrics", http.StatusOK},
		{false, "known", "GET", "/other", http.StatusForbidden},
		{false, "made-up", "GET", "/metrics", http.StatusUnauthorized},
		{true, "known", "GET", "/metrics", http.StatusOK},
		{true, "known", "GET", "/other", http.StatusInternalServerError},
		{true, "known", "POST", "/metrics", http.StatusInternalServerError},
		{true, "made-up", "GET", "/metrics", http.StatusInternalServerError},
	} {
		down.Store(step.down)
		request, answer := httptest.NewRequestWithContext(t.Context(), step.method, step.path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+step.token)
		if handler.ServeHTTP(answer, request); answer.Code != step.want {
			t.Errorf("%+v: got %d", step, answer.Code)
		}
	}
}

func TestAFloodFromOneAddressDelaysNoOtherScraper(t *testing.T) {
	var reviewed atomic.Int64
	begun, over := make(chan struct{}), make(chan struct{})
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if asked, _ := io.ReadAll(request.Body); strings.Contains(string(asked), "made-up") {
			if reviewed.Add(1) == 1 {
				close(begun)
			}
			<-over
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"status": {"authenticated": true, "allowed": true}}`)
	}))
	defer cluster.Close()
	defer close(over)
	filter, err := admitScrapers(&rest.Config{Host: cluster.URL}, cluster.Client())
	if err != nil {
		t.Fatal(err)
	}
	handler, _ := filter(logr.Discard(), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	scrape := func(from, token string) int {
		request, answer := httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil), httptest.NewRecorder()
		request.RemoteAddr = from
		request.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(answer, request)
		return answer.Code
	}
	for port := range 500 {
		go scrape(fmt.Sprintf("192.0.2.1:%d", 1000+port), fmt.Sprint("made-up-", port))
	}
	<-begun
	if code := scrape("192.0.2.2:1000", "known"); code != http.StatusOK {
		t.Errorf("the scraper got %d", code)
	}
	if n := reviewed.Load(); n != 1 {
		t.Errorf("one address had %d reviews at once", n)
	}
}
