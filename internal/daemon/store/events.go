package store

import (
	"encoding/binary"
	"encoding/json"
	"slices"

	"go.etcd.io/bbolt"

	"shepherd/tasks"
)

const (
	// keptEvents is how many events each herd keeps.
	keptEvents = 100_000
	// keptAnswers is how many requests back a repeat is recognised, at the least.
	keptAnswers = 10_000
	eventBatch  = 1000
)

func eventKey(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

func appendEvents(tx *bbolt.Tx, events []tasks.Event) error {
	later := map[string]int{}
	for _, event := range events {
		later[event.Herd]++
	}
	for _, event := range events {
		log, err := eventsBucket.in(tx).CreateBucketIfNotExists([]byte(event.Herd))
		if err != nil {
			return err
		}
		log.FillPercent = 1
		if event.Seq, err = log.NextSequence(); err != nil {
			return err
		}
		// bbolt takes quadratic time to delete what the same transaction has put.
		if later[event.Herd]--; later[event.Herd] < keptEvents {
			if err := put(log, string(eventKey(event.Seq)), event); err != nil {
				return err
			}
		}
		if event.Seq > keptEvents {
			if err := log.Delete(eventKey(event.Seq - keptEvents)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Events reads the next batch of a herd's events after the one numbered since.
func (s *Store) Events(herd string, since uint64) (events []tasks.Event, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		log := eventsBucket.in(tx).Bucket([]byte(herd))
		if log == nil || since >= log.Sequence() {
			return nil
		}
		cursor := log.Cursor()
		for key, data := cursor.Seek(eventKey(since + 1)); key != nil && len(events) < eventBatch; key, data = cursor.Next() {
			var event tasks.Event
			if err := decode(key, data, &event); err != nil {
				return err
			}
			events = append(events, event)
		}
		return nil
	})
	return events, err
}

// answerKey sorts answers by generation, each of keptAnswers requests, so that
// the oldest go first whatever the callers' clocks said.
func answerKey(generation uint64, request string) []byte {
	return append(binary.BigEndian.AppendUint64(nil, generation), request...)
}

func rememberAnswer(tx *bbolt.Tx, request string, answer json.RawMessage) error {
	if request == "" {
		return nil
	}
	answers := answersBucket.in(tx)
	count, err := answers.NextSequence()
	if err != nil {
		return err
	}
	generation := count / keptAnswers
	if oldest, _ := answers.Cursor().First(); oldest != nil && binary.BigEndian.Uint64(oldest)+1 < generation {
		if err := answers.Delete(oldest); err != nil {
			return err
		}
	}
	return putContent(answers, answerKey(generation, request), answer)
}

// Answer returns what a request was answered, or nil if it was not carried out.
func (s *Store) Answer(request string) (answer json.RawMessage, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		answers := answersBucket.in(tx)
		generation := answers.Sequence() / keptAnswers
		for _, key := range [][]byte{answerKey(generation, request), answerKey(generation-1, request)} {
			if value := answers.Get(key); value != nil {
				data, err := contentOf(key, value)
				answer = slices.Clone(data)
				return err
			}
		}
		return nil
	})
	return answer, err
}
