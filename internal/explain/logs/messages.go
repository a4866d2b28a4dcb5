package logs

import (
	"regexp"

	"github.com/foghorn/foghorn/internal/model/client"
)

// A meaning is what a line says has happened.
type meaning uint8

const (
	evicted      meaning = iota + 1 // proof of a poll timeout
	overran                         // the member is back, and says by how much it was late
	returned                        // the member is back from its handler
	joining                         // likewise, or it is starting
	joined                          // it has its partitions
	resumed                         // it starts a partition at an offset, or at none
	started                         // a new process
	closed                          // a clean shutdown
	left                            // it left, and the line does not say why
	removed                         // the group has dropped it, and the line does not say why
	commitFailed                    // likewise, though its text blames the poll interval
	unheard                         // its heartbeats are not getting through
	expired                         // the group has dropped it for that
	disturbed                       // someone else's rebalance
	undecodable
	workerTimeout
	dumpBegins // a consumer's settings follow
	dumpEnds
	setting
)

// A message is one thing that a client or a broker logs.
type message struct {
	// fragment is text that the line has, in any letter case. It is what the
	// scan looks for, and must be at least minFragment long.
	fragment string
	meaning  meaning
	client   client.Kind
	broker   bool
	// fields may name group, member, limit, by, topic, partition and offset.
	// If it is set, it must match too.
	fields *regexp.Regexp
}

var re = regexp.MustCompile

// messages is in order: a line is the first that it matches. CommitFailedException
// is deliberately no proof: it blames the poll interval whatever the cause.
var messages = []message{
	// Brokers. From 3.2 they pass on a Java client's reason for leaving.
	{"client reason: consumer poll timeout", evicted, "", true, re(`(?:rebalance group (?P<group>\S+) in .*Removing member (?P<member>\S+) on|memberId=(?P<member>[^,]+),.*rebalanceTimeoutMs=(?P<limit>\d+).* has left group (?P<group>\S+) through|\[Group(?:Id)? (?P<group>[^\]]+)\] Member (?P<member>\S+) has left)`)},
	{"client reason: the consumer ", closed, "", true, re(`(?:memberId=(?P<member>[^,]+),.* has left group (?P<group>\S+) through|\[Group(?:Id)? (?P<group>[^\]]+)\] Member (?P<member>\S+) has left)`)},
	{"has failed, removing it", expired, "", true, re(`Member (?P<member>\S+) in group (?P<group>\S+) has`)},
	{"member session expired", expired, "", true, re(`\[GroupId (?P<group>[^\]]+)\] Member (?P<member>\S+)`)},
	{"members who haven't joined", removed, "", true, re(`Group (?P<group>\S+) removed`)},
	{"failed to transition from epoch", removed, "", true, re(`\[GroupId (?P<group>[^\]]+)\] Member (?P<member>\S+)`)},
	{"left the consumer group", left, "", true, re(`\[GroupId (?P<group>[^\]]+)\] (?:Static m|M)ember (?P<member>\S+)`)},
	{"joins the consumer group", joined, "", true, re(`\[GroupId (?P<group>[^\]]+)\] (?:Static m|M)ember (?:with instance id .* new member )?(?P<member>\S+)`)},
	{"Adding new member ", joined, "", true, re(`rebalance group (?P<group>\S+) in .*Adding new member (?P<member>\S+) with`)},
	{"Pending dynamic member", joined, "", true, re(`with id (?P<member>\S+) joins group (?P<group>\S+) in`)},

	// kafka-python and aiokafka, which borrow Java's words.
	{"Heartbeat poll expired", evicted, client.KafkaPython, false, nil},
	{"consumer poll timeout has expired", evicted, client.KafkaPython, false, re(`configured max_poll_interval_ms`)},
	{"Leaving consumer group", left, client.KafkaPython, false, re(`Leaving consumer group (?:\((?P<group>[^)]+)\)|(?P<group>\S+) \(member (?P<member>[^)]+)\))`)},
	{"(Re-)joining group", joining, "", false, re(`joining group (?P<group>[^\s("\\\[]+)`)},
	{"Successfully joined group", joined, client.KafkaPython, false, re(`joined group (?P<group>\S+) (?:with generation \d|<Generation \d+ \(member_id: (?P<member>[^,]+))`)},
	{"Joined group '", joined, client.Aiokafka, false, re(`group '(?P<group>[^']+)'.* member_id (?P<member>\S+)`)},
	{"LeaveGroup request succeeded", left, client.Aiokafka, false, nil},
	{"Updating subscribed topics", started, "", false, nil},
	{"Heartbeat session expired", unheard, "", false, nil},
	{"UnknownMemberIdError", removed, "", false, nil},
	{"local member_id was not recognized", removed, "", false, nil},

	// Java, and so Spring, Streams, Connect and Logstash.
	{"worker poll timeout has expired", workerTimeout, "", false, nil},
	{"consumer poll timeout has expired", evicted, client.Java, false, re(`Member (?P<member>\S+) sending LeaveGroup`)},
	{"consumer poll timeout has expired", evicted, client.Java, false, nil},
	{"exceeded approximately by", overran, client.Java, false, re(`by (?P<by>\d+) ms(?:\. Member (?P<member>\S+))?`)},
	{"Successfully joined group", joined, client.Java, false, re(`with generation (?:.*memberId='(?P<member>[^']+)')?`)},
	{"transitioned from JOINING to", joined, client.Java, false, re(`Member (?P<member>\S+) with`)},
	{"(Re-)joining group", joining, client.Java, false, nil},
	{"Setting offset for partition", resumed, client.Java, false, re(`partition (?P<topic>\S+)-(?P<partition>\d+) to the committed offset \D*?(?P<offset>\d+)`)},
	{"Found no committed offset", resumed, client.Java, false, re(`partition (?P<topic>\S+)-(?P<partition>\d+)`)},
	{"Subscribed to topic", started, client.Java, false, nil},
	{"Subscribed to pattern", started, client.Java, false, nil},
	{"Lost previously assigned", returned, client.Java, false, nil},
	{"due to the consumer is being closed", closed, client.Java, false, nil},
	{"due to the consumer unsubscribed", closed, client.Java, false, nil},
	{"App info kafka.consumer for", closed, client.Java, false, nil},
	{"session timed out without receiving", unheard, client.Java, false, nil},
	{"encountered UNKNOWN_MEMBER_ID", removed, client.Java, false, nil},
	{"group is already rebalancing", disturbed, client.Java, false, nil},
	{"heartbeat failed since group is rebalancing", disturbed, client.Java, false, nil},
	{"Error deserializing ", undecodable, client.Java, false, re(`for partition (?P<topic>\S+)-(?P<partition>\d+) at offset (?P<offset>\d+)`)},
	{"ConsumerConfig values", dumpBegins, client.Java, false, nil},
	{"Config values:", dumpEnds, "", false, nil},
	{"max.poll.records = ", setting, "", false, nil},
	{"max.poll.interval.ms = ", setting, "", false, nil},
	{"group.id = ", setting, "", false, nil},
	{"client.id = ", setting, "", false, nil},

	// librdkafka names no group. It checks twice a second, so "by" is not the overrun.
	{"Application maximum poll interval", evicted, client.Librdkafka, false, re(`\((?P<limit>\d+)ms\) exceeded by (?P<by>\d+)ms.*leaving group`)},
	{"Application maximum poll interval", returned, client.Librdkafka, false, re(`\((?P<limit>\d+)ms\) exceeded by (?P<by>\d+)ms`)},
	{"(max.poll.interval.ms) exceeded", returned, client.Librdkafka, false, nil},
	{"Consumer group session timed out", expired, client.Librdkafka, false, nil},

	// KafkaJS has no poll limit: a slow handler keeps it from sending heartbeats.
	{"Consumer has joined the group", joined, client.KafkaJS, false, nil},
	{"is not aware of this member, re-joining", expired, client.KafkaJS, false, nil},
	{"is rebalancing, re-joining", disturbed, client.KafkaJS, false, nil},
	{"[Consumer] Stopped", closed, client.KafkaJS, false, nil},

	// Several clients.
	{"not part of an active group", commitFailed, "", false, nil},
	{"Commit cannot be completed since the group", commitFailed, "", false, nil},
}

var (
	// Java's prefix, and the fields of KafkaJS's JSON.
	groupField    = re(`groupId=([^\s,\]][^,\]\n]*)`)
	clientField   = re(`clientId=([^,\]\n]+)[,\]]`)
	memberField   = re(`\nmemberId=(\S+)`)
	staticField   = re(`\[Consumer instanceId=`)
	rdkafkaHandle = re(`([\w.-]+#consumer-\d+)`)
	dumpField     = re(`(?m)(?:^|\s)(max\.poll\.records|max\.poll\.interval\.ms|group\.id|client\.id) = ([^\n]*)`)

	// What kubectl --prefix and Compose put before each line.
	streamPrefix = re(`^(?:\[pod/([^\]]+)\] |([\w.-]+) +\| )`)
	colourCode   = re("\x1b\\[[0-9;]*m")
	memberSuffix = re(`-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)
