package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var then = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// fill sets every field within v, and each string to text of its path.
func fill(v reflect.Value, path string, text func(path string) string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(text(path))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(1)
	case reflect.Uint8:
		v.SetUint(1)
	case reflect.Float64:
		v.SetFloat(1)
	case reflect.Pointer:
		if v.Type() == reflect.TypeFor[*regexp.Regexp]() {
			v.Set(reflect.ValueOf(regexp.MustCompile(regexp.QuoteMeta(text(path)))))
			return
		}
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), path, text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		fill(v.Index(0), path, text)
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, path+"[]", text)
		fill(value, path, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(then))
			return
		}
		for i := range v.NumField() {
			fill(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name, text)
		}
	default:
		panic(v.Kind())
	}
}

// everything returns a setup and one observation of each kind, with no field left out.
func everything(text func(path string) string) (setup cluster.Setup, all []cluster.Observation) {
	fill(reflect.ValueOf(&setup).Elem(), "", text)
	for i := range reflect.TypeFor[cluster.Observation]().NumField() {
		var o cluster.Observation
		fill(reflect.ValueOf(&o).Elem().Field(i), "", func(path string) string {
			if path == "Event.Kind" {
				return string(cluster.MemberJoined)
			}
			return text(path)
		})
		all = append(all, o)
	}
	return setup, all
}

func write(t *testing.T, setup cluster.Setup, all []cluster.Observation, anonymise bool) []byte {
	t.Helper()
	var file bytes.Buffer
	w := must(NewWriter(&file, setup, anonymise))
	for _, o := range all {
		if err := w.Write(o); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// read returns what a file holds, and why it ends.
func read(file []byte) (setup cluster.Setup, all []cluster.Observation, end error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return setup, nil, err
	}
	defer r.Close()
	for {
		o, err := r.Next()
		if err != nil {
			return r.Setup, all, err
		}
		all = append(all, o)
	}
}

func pack(text string) []byte    { return zstd.EncodeTo(nil, []byte(text)) }
func unpack(file []byte) string  { return string(must(zstd.DecodeTo(nil, file))) }
func ownPath(path string) string { return path }

func TestWhatIsWrittenIsRead(t *testing.T) {
	setup, all := everything(ownPath)
	gotSetup, got, end := read(write(t, setup, all, false))
	if diff := cmp.Diff(setup, gotSetup, cmp.Transformer("text", (*regexp.Regexp).String)) + cmp.Diff(all, got); diff != "" || !errors.Is(end, io.EOF) {
		t.Error(end, diff)
	}
}

// testdata has the lines of each format, with every field. They are never rewritten.
func TestEveryFormatIsReadWhole(t *testing.T) {
	for format := 1; format <= Version; format++ {
		lines := string(must(os.ReadFile(fmt.Sprintf("testdata/format-%d.jsonl", format))))
		setup, all, end := read(pack(lines))
		want := strings.Replace(lines, fmt.Sprint(`"foghorn_capture":`, format), fmt.Sprint(`"foghorn_capture":`, Version), 1)
		if diff := cmp.Diff(want, unpack(write(t, setup, all, false))); diff != "" || !errors.Is(end, io.EOF) {
			t.Error(end, diff)
		}
	}
}

// A field that is added later fails this test until it is anonymised, or listed as no user's text.
func TestAnAnonymisedCaptureHoldsNoName(t *testing.T) {
	ownWords := []string{
		"Availability.By", "Availability.Missing", "Chart.Summary", "Coverage.Problem", "Denial.Hides", "Denial.Right", "Dialect.Name", "Dialect.Title",
		"Broker.NoDisks", "Quorum.Refusal", "Transactions.Refusal", "Task.State", "Relayed.Code", "Relayed.Severity", "Partition.Producers", "Group.Problem", "Group.State", "Group.Type", "GroupSettings.Client", "Info.Meaning", "Info.Measure", "Info.Title", "Info.Unit",
		"GroupSettings.Handler", "Remarks.Signer", "Metrics.Topics[]", "Metrics.Totals[]", "ShareRange.State", "ShareState.Kind",
		"Remarks.Metadata", // only the library's, which holds offsets
	}
	planted := func(path string) string {
		if slices.Contains(ownWords, path) {
			return "own"
		}
		return "secret-" + path
	}
	setup, all := everything(planted)
	if leaks := regexp.MustCompile(`secret[^"]*`).FindAllString(unpack(write(t, setup, all, true)), -1); len(leaks) > 0 {
		t.Error(leaks)
	}
	if _, untouched := everything(planted); !reflect.DeepEqual(all, untouched) {
		t.Error("the originals were changed")
	}
}

func TestPseudonymsKeepWhatClientsGenerate(t *testing.T) {
	p := newPseudonyms()
	group := p.name("invoices.eu")
	for name, want := range map[string]string{
		"consumer-invoices.eu-12": `^consumer-` + regexp.QuoteMeta(group) + `-\d+$`,
		"Zahlungen für Köln":      `^n\d+ n\d+ n\d+$`,
		cluster.OffsetsTopic:      `^__consumer_offsets$`,
		"":                        `^$`,
	} {
		if got := p.name(name); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%q became %q", name, got)
		}
	}
	for _, id := range []string{"app-1f-StreamThread-2-consumer", "connector-consumer-s3-0", "kafka-python-2.0.2", "a@b (github.com/segmentio/kafka-go)", "rdkafka", "mine"} {
		if was, is := client.Recognise(client.Signs{ID: id}), client.Recognise(client.Signs{ID: p.name(id)}); was != is {
			t.Errorf("%q is %q, and as %q it is %q", id, was, p.name(id), is)
		}
	}
}

func refreshes(n int) (all []cluster.Observation) {
	for i := range n {
		all = append(all, cluster.Observation{Snapshot: &cluster.Snapshot{Time: then.Add(time.Duration(i*i) * time.Second)}}, cluster.Observation{Coverage: &cluster.Coverage{}})
	}
	return all
}

func TestACutCaptureIsReadAsFarAsItGoes(t *testing.T) {
	all := refreshes(20)
	file, most := write(t, cluster.Setup{}, all, false), 0
	for length := 4; length < len(file); length++ {
		_, got, end := read(file[:length])
		if !errors.Is(end, ErrCut) || len(got) < most || len(got) > 0 && !cmp.Equal(got, all[:len(got)]) {
			t.Fatalf("%d bytes of %d give %d observations, after %d: %v", length, len(file), len(got), most, end)
		}
		most = len(got)
	}
	if most != len(all) {
		t.Errorf("without its last byte, it gives %d observations of %d", most, len(all))
	}
}

func TestDamageNeverPassesForAWholeCapture(t *testing.T) {
	all := refreshes(20)
	file := write(t, cluster.Setup{}, all, false)
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 0x10
		if _, got, end := read(damaged); errors.Is(end, io.EOF) && !cmp.Equal(got, all) {
			t.Errorf("with byte %d changed, it is read to its end, and is wrong", i)
		}
	}
}

func TestEachFaultHasItsMessage(t *testing.T) {
	const header = `{"foghorn_capture":1}` + "\n"
	for want, files := range map[string][][]byte{
		"not a capture":   {nil, []byte("clusters: []\n"), []byte(header), pack("{}\n"), pack("plain text\n")},
		"a later release": {pack(`{"foghorn_capture":99,"setup":"as nobody knows yet"}` + "\n")},
		"before line 2": {
			pack(header + "{\n"), pack(header + "{}\n"), pack(header + `{"snapshot":{}}` + "\n"), pack(header + `{"event":{"kind":"member-left"}}` + "\n"),
			append(pack(header), "and more"...),
		},
		"longer than the limit": {pack(header + strings.Repeat(" ", maxLine+8192))},
	} {
		for i, file := range files {
			if _, _, err := read(file); !strings.Contains(err.Error(), want) {
				t.Errorf("file %d of %q: %v", i, want, err)
			}
		}
	}
}

func TestAnEditorsLineEndsDoNotMatter(t *testing.T) {
	lines := unpack(write(t, cluster.Setup{}, refreshes(2), false))
	if _, got, end := read(pack(strings.ReplaceAll(lines, "\n", "\r\n"))); len(got) != 4 || !errors.Is(end, io.EOF) {
		t.Error(len(got), end)
	}
}
