package dialecttest

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Serve starts a Prometheus HTTP API over q for the test, and returns its URL.
func Serve(t testing.TB, q promql.Querier) string {
	server := httptest.NewServer(Handler(q))
	t.Cleanup(server.Close)
	return server.URL
}

// Handler serves /api/v1/query and /api/v1/query_range, with times and steps in
// seconds. A test can wrap it to add a login or a fault.
func Handler(q promql.Querier) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		result, err := q.Query(r.Context(), r.FormValue("query"), instant(r, "time"))
		respond(w, "vector", result, err)
	})
	mux.HandleFunc("/api/v1/query_range", func(w http.ResponseWriter, r *http.Request) {
		span := promql.Range{Start: instant(r, "start"), End: instant(r, "end"), Step: instant(r, "step").Sub(time.UnixMilli(0))}
		result, err := q.QueryRange(r.Context(), r.FormValue("query"), span)
		respond(w, "matrix", result, err)
	})
	return mux
}

func instant(r *http.Request, name string) time.Time {
	seconds, err := strconv.ParseFloat(r.FormValue(name), 64)
	if err != nil {
		return time.Now()
	}
	return time.UnixMilli(int64(math.Round(seconds * 1000)))
}

func respond(w http.ResponseWriter, resultType string, result promql.Result, err error) {
	type object = map[string]any
	series := []object{}
	for _, s := range result.Series {
		var pairs []model.SamplePair
		for _, p := range s.Points {
			pairs = append(pairs, model.SamplePair{Timestamp: model.Time(p.Time.UnixMilli()), Value: model.SampleValue(p.Value)})
		}
		if resultType == "vector" {
			series = append(series, object{"metric": s.Labels, "value": pairs[0]})
		} else {
			series = append(series, object{"metric": s.Labels, "values": pairs})
		}
	}
	reply := object{"status": "success", "warnings": result.Warnings, "data": object{"resultType": resultType, "result": series}}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusUnprocessableEntity)
		reply = object{"status": "error", "errorType": "execution", "error": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(reply) // fails only if the client has gone
}
