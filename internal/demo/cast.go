package demo

import "time"

// The groups that have something wrong with them. Only these take Burst and Tune.
const (
	// LoopingGroup cannot finish a full batch within its poll limit, and is
	// sent one a few seconds after the shop opens.
	LoopingGroup = "invoices"
	// LatentGroup could not finish a full batch either, but its traffic is calm.
	LatentGroup = "emails"
	// BehindGroup polls in good time, but records arrive faster than it handles them.
	BehindGroup = "analytics"
)

// SilentTopic's producer dies, which leaves its reader with no lag. A monitor
// that has not watched it for long must be told that it may rest for MaxSilence.
const (
	SilentTopic = "shipments"
	MaxSilence  = 20 * time.Second
)

// A topic is one stream of the shop's records, and the service that writes it.
type topic struct {
	name       string
	producer   string
	partitions int32
	rate       float64       // records a second, on average
	swell      time.Duration // the period over which the rate rises and falls; zero for clumps at random moments
	clump      int           // records in one of those, on average
	bytes      int           // in a record, on average
	retention  time.Duration
	dies       time.Duration // how long its producer lives; zero for ever
}

// Retention sets the demo's memory. It is short where readers keep up, and
// elsewhere keeps unread records for about eight hours.
var topics = []topic{
	{name: "orders", producer: "checkout", partitions: 6, rate: 14, swell: 3 * time.Minute, bytes: 600, retention: 10 * time.Minute},
	{name: "payments", producer: "payment-gateway", partitions: 3, rate: 11, swell: 200 * time.Second, bytes: 250, retention: 10 * time.Minute},
	{name: SilentTopic, producer: "warehouse", partitions: 3, rate: 5, swell: 5 * time.Minute, bytes: 400, retention: 10 * time.Minute, dies: 90 * time.Second},
	{name: "stock", producer: "inventory", partitions: 4, rate: 40, swell: 2 * time.Minute, bytes: 90, retention: 10 * time.Minute},
	{name: "searches", producer: "search-api", partitions: 4, rate: 70, swell: 95 * time.Second, bytes: 120, retention: 10 * time.Minute},
	{name: "page-views", producer: "storefront", partitions: 3, rate: 24, swell: 150 * time.Second, bytes: 60, retention: 3 * time.Hour},
	{name: "invoices", producer: "billing", partitions: 1, rate: 2, clump: 2, bytes: 240, retention: 8 * time.Hour},
	// A clump keeps its reader busy across a monitor's sample, which shows its pace within seconds.
	{name: "emails", producer: "notifier", partitions: 1, rate: 5, clump: 20, bytes: 160, retention: 8 * time.Hour},
}

// A commitStyle says when a member commits.
type commitStyle int

const (
	afterPoll   commitStyle = iota // as Spring's default does
	afterRecord                    // as Spring's RECORD mode does
	onTimer                        // as enable.auto.commit does: every position, moved or not
)

// settings are what a redeploy can change.
type settings struct {
	maxPollRecords int
	pollLimit      time.Duration
}

var javaDefaults = settings{maxPollRecords: 500, pollLimit: 5 * time.Minute}

// A group is one of the shop's consuming services.
type group struct {
	name      string
	topics    []string
	members   int
	perRecord time.Duration // the handler's time, on average
	commits   commitStyle
	kip848    bool
	tunable   bool
	settings  settings // at the start
}

var groups = []group{
	{name: "fulfilment", topics: []string{"orders", "payments"}, members: 3, perRecord: 12 * time.Millisecond, commits: afterPoll, settings: javaDefaults},
	{name: "fraud-check", topics: []string{"orders"}, members: 2, perRecord: 20 * time.Millisecond, commits: onTimer, settings: javaDefaults},
	{name: "tracking", topics: []string{SilentTopic}, members: 1, perRecord: 35 * time.Millisecond, commits: afterRecord, settings: javaDefaults},
	{name: "catalogue", topics: []string{"stock"}, members: 2, perRecord: 3 * time.Millisecond, commits: onTimer, settings: javaDefaults},
	{name: "recommendations", topics: []string{"orders", "searches"}, members: 2, perRecord: 2 * time.Millisecond, commits: onTimer, kip848: true, settings: javaDefaults},

	{name: LoopingGroup, topics: []string{"invoices"}, members: 1, perRecord: 28 * time.Millisecond, commits: afterPoll, tunable: true,
		settings: settings{maxPollRecords: 500, pollLimit: 10 * time.Second}},
	{name: LatentGroup, topics: []string{"emails"}, members: 1, perRecord: 40 * time.Millisecond, commits: afterPoll, tunable: true,
		settings: settings{maxPollRecords: 500, pollLimit: 10 * time.Second}},
	{name: BehindGroup, topics: []string{"page-views"}, members: 3, perRecord: 200 * time.Millisecond, commits: afterPoll, tunable: true,
		settings: settings{maxPollRecords: 10, pollLimit: 5 * time.Minute}},
}

const (
	// calmBeforeLoop is how long LoopingGroup works well before its burst.
	calmBeforeLoop = 5 * time.Second
	// burstRecords fills one of Java's default batches, and is soon worked off after a fix.
	burstRecords = 600
)
