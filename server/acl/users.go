package acl

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"feedline/engine/refusal"
	"feedline/server/command"
)

// DefaultUser is whom a connection acts for until it names another.
const DefaultUser = "default"

const errWrongPassword = refusal.Error("WRONGPASS invalid username-password pair or user is disabled.")

// User is one name, whose rules can be replaced while its clients are connected.
type User struct{ rules atomic.Pointer[Rules] }

// Name never changes.
func (u *User) Name() string { return u.rules.Load().name }

// Restrictions implements command.User.
func (u *User) Restrictions() string { return u.rules.Load().restrictions }

// Permit implements command.User.
func (u *User) Permit(cmd *command.Command, args [][]byte) error {
	if r := u.rules.Load(); r.restrictions != "" {
		if denial := r.Check(cmd, args); denial != nil {
			return refusal.Error("NOPERM " + denial.Brief())
		}
	}
	return nil
}

// Open reports whether the user needs no password.
func (u *User) Open() bool {
	r := u.rules.Load()
	return r.enabled && r.noPassword
}

// Users is a node's. It has none until Start.
type Users struct {
	Default User
	// File holds the users, if it is not "". Password is the default user's, if it is not "".
	File, Password string

	table   *command.Table
	changed func(Change)
	lock    sync.RWMutex // guards byName, and orders changes
	byName  map[string]*User
}

// Change is a user's new rules, for the connections that act under the old.
type Change struct {
	User                  *User
	Deleted, LostChannels bool
}

// Start reads the file.
func (us *Users) Start(table *command.Table, changed func(Change)) error {
	us.table, us.changed, us.byName = table, changed, map[string]*User{DefaultUser: &us.Default}
	return us.load()
}

// Find returns nil if there is no such user.
func (us *Users) Find(name string) *User {
	us.lock.RLock()
	defer us.lock.RUnlock()
	return us.byName[name]
}

// Authenticate compares digests, so that its time gives away neither a password nor its length.
func (us *Users) Authenticate(name, password []byte) (*User, error) {
	given, u := []byte(hash(password)), us.Find(string(name))
	if u != nil {
		r := u.rules.Load()
		matches := func(hash string) bool { return subtle.ConstantTimeCompare([]byte(hash), given) == 1 }
		if r.enabled && (r.noPassword || slices.ContainsFunc(r.hashes, matches)) {
			return u, nil
		}
	}
	return nil, errWrongPassword
}

func (us *Users) setLocked(next *Rules) {
	u := us.byName[next.name]
	if u == nil {
		u = new(User)
		us.byName[next.name] = u
	}
	if before := u.rules.Swap(next); before != nil {
		lost := slices.ContainsFunc(before.channels, func(rule string) bool { return !next.hasChannelPattern(rule) })
		us.changed(Change{User: u, LostChannels: lost})
	}
}

func (us *Users) deleteLocked(name string) {
	u := us.byName[name]
	none, _ := newRules(us.table, name).with(us.table, nil) // no rule, so none is wrong
	u.rules.Store(none)                                     // for the requests that its clients have already sent
	delete(us.byName, name)
	us.changed(Change{User: u, Deleted: true})
}

func (us *Users) sortedLocked(describe func(*Rules) string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(us.byName)) {
		list = append(list, describe(us.byName[name].rules.Load()))
	}
	return list
}

// load replaces every user, or none.
func (us *Users) load() error {
	users, err := us.readFile()
	if err != nil {
		return err
	}
	if users[DefaultUser] == nil {
		rules := []string{"on", "nopass", "~*", "&*", "+@all", command.If(">"+us.Password, us.Password != "")}
		if users[DefaultUser], err = newRules(us.table, DefaultUser).with(us.table, rules); err != nil {
			return err
		}
	} else if us.Password != "" && !slices.Contains(users[DefaultUser].hashes, hash([]byte(us.Password))) {
		return fmt.Errorf("%s defines the default user without the password of --requirepass: give it in one place", us.File)
	}
	us.lock.Lock()
	defer us.lock.Unlock()
	for name := range us.byName {
		if users[name] == nil {
			us.deleteLocked(name)
		}
	}
	for _, rules := range users {
		us.setLocked(rules)
	}
	return nil
}

func (us *Users) readFile() (map[string]*Rules, error) {
	users := map[string]*Rules{}
	if us.File == "" {
		return users, nil
	}
	text, err := os.ReadFile(us.File)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ACL file: %w", err)
	}
	for i, line := range strings.Split(string(text), "\n") {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case len(words) < 2 || words[0] != "user":
			err = errors.New("a line must start with the word user and a name")
		case users[words[1]] != nil:
			err = fmt.Errorf("the user '%s' is defined twice", words[1])
		default:
			users[words[1]], err = newRules(us.table, words[1]).with(us.table, words[2:])
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", us.File, i+1, err)
		}
	}
	return users, nil
}
