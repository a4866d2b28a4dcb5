package consumer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	springPrefix      = "kafka_dlt-"
	deadLetterTimeout = 30 * time.Second
	// The caps on the texts in a dead letter's headers.
	longText, shortText = 4096, 64
)

// writeDeadLetter returns once the dead-letter topic has the record.
func (s *session) writeDeadLetter(ctx context.Context, r *kgo.Record, cause error) error {
	ctx, cancel := context.WithTimeout(ctx, deadLetterTimeout)
	defer cancel()
	topic := s.cfg.DeadLetterTopic
	write := func(textLimit int) error {
		letter := &kgo.Record{Topic: topic, Key: r.Key, Value: r.Value, Headers: deadLetterHeaders(r, s.cfg.Group, cause, textLimit)}
		return s.client.ProduceSync(ctx, letter).FirstErr()
	}
	err := write(longText)
	if errors.Is(err, kerr.MessageTooLarge) {
		err = write(shortText)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.UnknownTopicID): // it was recreated, which franz-go refuses until told
		s.client.PurgeTopicsFromProducing(topic)
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		err = fmt.Errorf("create the topic: %w", err)
	case errors.Is(err, kerr.MessageTooLarge):
		err = fmt.Errorf("raise the topic's max.message.bytes and kgo.ProducerBatchMaxBytes: %w", err)
	}
	return fmt.Errorf("dead-letter topic %s: %w", topic, err)
}

// deadLetterHeaders returns the record's own headers and those of Spring Kafka's
// DeadLetterPublishingRecoverer. Earlier ones of Spring's are replaced, so that a
// record which is sent round again and again does not grow.
func deadLetterHeaders(r *kgo.Record, group string, cause error, textLimit int) []kgo.RecordHeader {
	var headers []kgo.RecordHeader
	for _, h := range r.Headers {
		if !strings.HasPrefix(h.Key, springPrefix) {
			headers = append(headers, h)
		}
	}
	add := func(name string, value []byte) {
		headers = append(headers, kgo.RecordHeader{Key: springPrefix + name, Value: value})
	}
	addText := func(name, text string) {
		add(name, []byte(strings.ToValidUTF8(text[:min(len(text), textLimit)], "")))
	}
	add("original-topic", []byte(r.Topic))
	add("original-partition", binary.BigEndian.AppendUint32(nil, uint32(r.Partition)))
	add("original-offset", binary.BigEndian.AppendUint64(nil, uint64(r.Offset)))
	add("original-timestamp", binary.BigEndian.AppendUint64(nil, uint64(r.Timestamp.UnixMilli())))
	add("original-timestamp-type", []byte(timestampTypes[r.Attrs.TimestampType()]))
	add("original-consumer-group", []byte(group))

	if marked, ok := cause.(permanentError); ok { //nolint:errorlint // only the outermost wrapper hides the type
		cause = marked.error
	}
	addText("exception-fqcn", fmt.Sprintf("%T", cause))
	root := cause
	for errors.Unwrap(root) != nil {
		root = errors.Unwrap(root)
	}
	addText("exception-cause-fqcn", fmt.Sprintf("%T", root))
	addText("exception-message", cause.Error())
	trace := fmt.Sprintf("%+v", cause)
	if p, ok := errors.AsType[*PanicError](cause); ok {
		trace = string(p.Stack)
	}
	addText("exception-stacktrace", trace)
	return headers
}

var timestampTypes = map[int8]string{-1: "NoTimestampType", 0: "CreateTime", 1: "LogAppendTime"}
