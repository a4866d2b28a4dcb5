// Package kafka connects to a cluster and samples it into snapshots. It only
// reads: it joins no group, and creates and writes nothing.
package kafka

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

// A Dialer opens a connection to a broker.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Options say which cluster to sample, and which part of it.
type Options struct {
	Brokers []string
	Login   Login
	Dial    Dialer // nil for TCP

	// Topics and Groups say what to watch. They apply before anything about a
	// topic or group is fetched. Nil means all.
	Topics, Groups func(name string) bool
	Limits         Limits // zero for DefaultLimits

	// Dated, if set, reports whether a topic's last write must be known from the first sample on.
	Dated func(topic string) bool

	// Log, if set, spares requests for what the offsets topic has told.
	Log Log
}

// A Client samples one cluster. Only Request and the lanes are safe for concurrent use.
type Client struct {
	opts         Options
	kgo          *kgo.Client
	dial         Dialer
	certificates *certificates

	last         *cluster.Snapshot
	health       health
	rights       rightsFacts
	expected     []string       // groups to look for in the first snapshot
	sizes        map[string]int // by group, while they do not all fit
	disks        diskFacts
	configs      configFacts
	controller   controllerFacts
	shares       shareFacts
	producers    producerFacts
	newest       newestFacts
	budget       budget
	metadataTurn int
	carried      carried
	newsAt       time.Time // when the last sample took its news
	fencedAt     time.Time

	mu         sync.Mutex
	versions   map[int32]*kversion.Versions
	fetchAfter map[int32]time.Time
	lanes      []*Client // each nil until it is used
}

// New returns a client that has not yet connected.
func New(opts Options) (*Client, error) {
	if opts.Dial == nil {
		opts.Dial = (&net.Dialer{Timeout: brokerTimeout}).DialContext
	}
	opts.Limits = cmp.Or(opts.Limits, DefaultLimits)
	// Later versions of these two name topics by id alone.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.OffsetFetch), 9)
	versions.SetMaxKeyVersion(int16(kmsg.Fetch), 12)

	seen := &certificates{}
	dial := seen.noting(opts.Login.dialer(opts.Dial))
	options := []kgo.Opt{
		kgo.SeedBrokers(opts.Brokers...),
		kgo.ClientID("foghorn"),
		kgo.MaxVersions(versions),
		kgo.DisableClientMetrics(),
		kgo.Dialer(dial),
		kgo.RequestRetries(2),
		kgo.RequestTimeoutOverhead(30 * time.Second), // each step has a deadline of its own
		kgo.ConnIdleTimeout(5 * time.Minute),
		kgo.BrokerMaxReadBytes(512 << 20),
	}
	if opts.Login.SASL != nil {
		options = append(options, kgo.SASL(opts.Login.SASL))
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, fmt.Errorf("the broker list is not usable: %w. Write it as host:port,host:port", err)
	}
	return &Client{
		opts: opts, kgo: client, dial: dial, certificates: seen, health: newHealth(), lanes: make([]*Client, lanes),
		producers: make(producerFacts), newest: make(newestFacts), versions: make(map[int32]*kversion.Versions), fetchAfter: make(map[int32]time.Time),
	}, nil
}

// Close ends the client's connections.
func (c *Client) Close() {
	c.kgo.Close()
	for _, twin := range append(c.lanes, c.controller.client) {
		if twin != nil {
			twin.Close()
		}
	}
}

// Request sends one request to one broker, at the highest version that both know.
func (c *Client) Request(ctx context.Context, broker int32, req kmsg.Request) (kmsg.Response, error) {
	if req.Key() == int16(kmsg.Fetch) {
		if err := c.awaitQuota(ctx, broker); err != nil {
			return nil, err
		}
	}
	resp, err := c.kgo.Broker(int(broker)).Request(ctx, req)
	// A broker closes idle connections, and the first request on one fails at once.
	if err != nil && ctx.Err() == nil && kgo.IsRetryableBrokerErr(err) {
		resp, err = c.kgo.Broker(int(broker)).Request(ctx, req)
	}
	if reply, ok := resp.(*kmsg.FetchResponse); ok && err == nil {
		c.noteQuota(broker, reply)
	}
	return resp, err
}

// lanes are enough for the readers of both of Kafka's own topics.
const lanes = 7

// Lane returns Request on connections of its own. A broker answers a
// connection in order, so fetches that share one wait for each other.
func (c *Client) Lane(n int) rawlog.Request {
	return func(ctx context.Context, broker int32, req kmsg.Request) (kmsg.Response, error) {
		lane, err := c.twin(&c.lanes[n])
		if err != nil {
			return nil, err
		}
		return lane.Request(ctx, broker, req)
	}
}

// twin returns a client with other connections, which it makes at the first call.
func (c *Client) twin(kept **Client) (_ *Client, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *kept == nil {
		*kept, err = New(c.opts)
	}
	return *kept, err
}

func ask[R kmsg.Response](ctx context.Context, c *Client, broker int32, req kmsg.Request) (reply R, err error) {
	resp, err := c.Request(ctx, broker, req)
	if err != nil {
		return reply, err
	}
	return resp.(R), nil
}

// supports reports whether a broker knows a request at that version.
func (c *Client) supports(ctx context.Context, broker int32, key kmsg.Key, version int16) (bool, error) {
	c.mu.Lock()
	versions := c.versions[broker]
	c.mu.Unlock()
	if versions == nil {
		reply, err := ask[*kmsg.ApiVersionsResponse](ctx, c, broker, versionsRequest())
		if err != nil {
			return false, err
		}
		versions = kversion.FromApiVersionsResponse(reply)
		c.mu.Lock()
		c.versions[broker] = versions
		c.mu.Unlock()
	}
	most, ok := versions.LookupMaxKeyVersion(int16(key))
	return ok && most >= version, nil
}

// A round is the making of one snapshot.
type round struct {
	*Client
	*cluster.Snapshot

	mu       sync.Mutex // guards Snapshot's denials and failures
	failures map[int32]error

	listed    int             // groups, once they have been listed
	named     map[string]bool // every topic that the brokers listed, watched or not
	nextSizes map[string]int
	logEnds   map[int32]int64 // of the offsets topic, by partition
}

// each runs one step on every broker at once, each under its own deadline. A
// broker that fails a step is not asked again in this round, so a frozen one
// delays a sample once.
func (r *round) each(ctx context.Context, step func(ctx context.Context, broker int32) error) {
	var live []int32
	for _, b := range r.Brokers {
		if r.failures[b.ID] == nil {
			live = append(live, b.ID)
		}
	}
	var work sync.WaitGroup
	for _, id := range live {
		work.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, r.patience(id))
			defer cancel()
			began := time.Now()
			err := step(ctx, id)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.health.noteStep(id, time.Since(began))
			if err != nil {
				r.failures[id] = err
			}
		})
	}
	work.Wait()
}

// Sample reads the cluster. It fails only if no broker can be reached; whatever
// else could not be read is marked in the snapshot.
func (c *Client) Sample(ctx context.Context) (*cluster.Snapshot, error) {
	r := &round{Client: c, Snapshot: &cluster.Snapshot{}, failures: make(map[int32]error), nextSizes: make(map[string]int), logEnds: make(map[int32]int64)}
	c.budget.begin()
	c.budget.first = c.last == nil
	if err := r.readMetadata(ctx); err != nil {
		r.health.outage = true
		return nil, err
	}
	if c.last == nil {
		defer r.connectAhead(ctx)()
	}
	r.passOverFailing(ctx)
	// The order matters. A start read after a commit could pass it, and seem a
	// loss; an end read before a commit could fall short of it, and hide lag.
	r.readStarts(ctx)
	carried := r.readGroups(ctx)
	r.readEnds(ctx)
	r.readTransactions(ctx)
	r.Time = time.Now()
	r.readShareFacts(ctx)
	r.readConfigs(ctx)
	r.readDisks(ctx)
	r.readRights(ctx)
	r.readNewest(ctx)
	r.readFenced(ctx)
	r.readController(ctx)
	r.readCertificates(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	for i := range r.Denials { // each broker may have refused the same name
		slices.Sort(r.Denials[i].Names)
		r.Denials[i].Names = slices.Compact(r.Denials[i].Names)
	}
	r.noteFailures()
	if c.health.outage {
		return nil, c.explainAdvertised(r.Brokers)
	}
	c.last, c.sizes, c.carried = r.Snapshot, r.nextSizes, carried
	return r.Snapshot, nil
}

// Expect names groups that an earlier run knew. Like those of an earlier sample, each
// is gone only once a coordinator says so. It must be called before Sample.
func (c *Client) Expect(groups []string) { c.expected = groups }

// anyBroker returns one that has not failed in this round.
func (r *round) anyBroker() (id int32, found bool) {
	i := slices.IndexFunc(r.Brokers, func(b cluster.Broker) bool { return r.failures[b.ID] == nil })
	if i < 0 {
		return 0, false
	}
	return r.Brokers[i].ID, true
}
