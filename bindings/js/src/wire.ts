// Generated from the engine's Rust types by `node bindings/js/build.js wire`. Do not edit.

/** Each operation's arguments and answer. */
export interface Operations {
  free: [number, null];
  providers: [null, Array<string>];
  describeScheme: [Provider, SchemeFacts];
  newVerifier: [NewVerifier, VerifierFacts];
  checkTenant: [TenantInput, null];
  readFields: [Verified, DeliveryFields];
  readEvents: [Verified, Batch | null];
  readHeaders: [Verified, Array<Header>];
  readPayload: [number, Bytes | null];
  readMessage: [Verified, Bytes | null];
  readForm: [Verified, Array<FormField>];
  verifyFetching: [Offered, Step];
  diagnose: [Offered, Array<Finding>];
  recognise: [string, Array<string>];
  newSigner: [NewSigner, SignerFacts];
  sign: [Sign, Signed];
  generateKeys: [GenerateKeys, KeyPair];
  sql: [SqlStatement, string];
  takeLogs: [null, Array<BackgroundLine>];
  newRoutes: [null, number];
  addRoute: [Route, null];
  newReceiver: [NewReceiver, EndpointFacts];
  unread: [UnreadRequest, Step];
  openStore: [string, number];
  closeStore: [number, null];
  apply: [Apply, StoreAnswer];
  forget: [Keyed, boolean];
  once: [Keyed, Step];
  claim: [Keyed, ClaimFacts];
  useClaim: [UseClaim, boolean];
  newHostedStore: [null, HostedStore];
  exchange: [Exchange, Due];
  closeAll: [null, null];
  newInbox: [NewInbox, EndpointFacts];
  setWorking: [Working, null];
  worker: [number, Step];
  drain: [number, Step];
  events: [Selection, Array<StoredEvent>];
  replay: [Selection, number];
  contractSteps: [null, Contract];
  judgeStep: [StepAnswers, string | null];
  newSender: [NewSender, number];
  sender: [SenderCall, SenderAnswer];
  newInterruption: [null, number];
  interrupt: [number, null];
  driveSender: [Drive, null];
}

export type Apply = { store: number, operation: StoreOperation, };

export type Attempt = {
/**
 * The delivery's id.
 */
delivery_id: string,
/**
 * Counted from 1. A duplicate repeats its original's number.
 */
number: number,
/**
 * When it was sent, on the sender's clock.
 */
at: number,
/**
 * How long it took, in real time.
 */
duration: number,
/**
 * The answer's status, if the sender got one.
 */
status_code: number | null,
/**
 * The kind of failure.
 */
error_type: AttemptError | null,
/**
 * The failure in words.
 */
error: string | null,
/**
 * The seeded faults that affected it.
 */
faults: Array<SeededFault>,
/**
 * What was sent.
 */
request: SentRequest,
/**
 * What the receiver answered, even if a fault then lost it.
 */
response: ReceivedResponse | null, };

export type AttemptError = "HTTP_STATUS" | "TIMEOUT" | "CONNECTION_REFUSED" | "TLS" | "NETWORK" | "TARGET_NOT_ALLOWED";

export type BackgroundLine = {
/**
 * The facade's number for the logger.
 */
logger: number, line: LogLine, };

export type Batch = { bodies: Bytes, lengths: Array<number>, };

export type Bytes = string | Array<number>;

export type CheckReport = {
/**
 * Whether no drill found a fault.
 */
passed: boolean,
/**
 * In the order that they ran.
 */
drills: Array<Drill>, };

export type ClaimAction = "renew" | "complete" | "release";

export type ClaimConfig = {
/**
 * How long a claim outlives its worker.
 */
lease: number | null,
/**
 * How long a claim is renewed for.
 */
maxRuntime: number | null,
/**
 * How long a handled event is remembered.
 */
retention: number | null, };

export type ClaimFacts = { handle: number, state: string, };

export type Contract = { handle: number, steps: Array<ContractStep>, };

export type ContractStep = { pause: number, operations: Array<StoreOperation>, };

export type DeliveryFields = {
/**
 * The provider's name.
 */
provider: string,
/**
 * The event's id.
 */
id: string | null,
/**
 * The event's type.
 */
eventType: string | null,
/**
 * When this attempt was signed, in Unix seconds.
 */
timestamp: number | null,
/**
 * When the event happened, in Unix seconds.
 */
occurredAt: number | null,
/**
 * The number of this attempt, as the provider counts.
 */
attempt: number | null,
/**
 * The idempotency key.
 */
key: string | null,
/**
 * Inside a handler, the scope that the event is recorded under.
 */
scope: string | null,
/**
 * The tenant's name.
 */
tenant: string | null, };

export type DeliveryRecord = {
/**
 * A UUID made from the endpoint and the source event.
 */
id: string,
/**
 * The endpoint's id.
 */
endpoint_id: string,
/**
 * The source event's id, the same for every endpoint.
 */
event_id: string,
/**
 * The id that the receiver reads.
 */
wire_id: string,
/**
 * The event's name.
 */
event: string,
/**
 * How far it has come.
 */
status: DeliveryStatus,
/**
 * Why it failed, or why its last attempt did.
 */
error: string | null,
/**
 * The exact payload.
 */
body: string,
/**
 * When it was published, on the sender's clock.
 */
created_at: number,
/**
 * When the next attempt is due, on the sender's clock.
 */
next_attempt_at: number | null,
/**
 * Whether it is on the dead-letter list.
 */
dead_letter: boolean,
/**
 * Every request that was made, oldest first.
 */
attempts: Array<Attempt>, };

export type DeliveryStatus = "pending" | "succeeded" | "failed";

export type Drill = {
/**
 * `valid`, `altered`, `unsigned`, `wrong_secret`, `stale`, `future`, `duplicate` or `concurrent`.
 */
name: string,
/**
 * The result.
 */
grade: Grade,
/**
 * The status of each answer, where one came.
 */
statuses: Array<number | null>,
/**
 * What happened, and what it means under the provider's rules.
 */
message: string, };

export type Drive = { sender: number, seconds: number | null, interruption: number, };

export type Due = {
/**
 * Each with the number to answer it under.
 */
operations: Array<[number, StoreOperation]>,
/**
 * The seconds until there may be more.
 */
next: number | null, };

export type Endpoint = {
/**
 * A UUID.
 */
id: string,
/**
 * The URL as it was saved.
 */
url: string,
/**
 * The subscription; `["*"]` is the profile's default.
 */
events: Array<string>,
/**
 * The names of the custom headers.
 */
header_names: Array<string>,
/**
 * Whether events are sent to it.
 */
status: EndpointStatus,
/**
 * Why it is stopped.
 */
reason: string | null,
/**
 * The failed deliveries since the last success.
 */
consecutive_failures: number,
/**
 * Shown on creation and on rotation, and never again.
 */
secret: string | null, };

export type EndpointFacts = { handle: number, needsAllHeaders: boolean, workers: number, };

export type EndpointOptions = {
/**
 * The events to send. None, an empty list and `"*"` mean the profile's default.
 */
events?: Array<string>,
/**
 * Custom headers for every request.
 */
headers?: { [key in string]: string },
/**
 * JSON: a provider's name or a custom scheme, in place of the profile's.
 */
scheme?: unknown,
/**
 * JSON: the recipient to sign for, where the provider signs with its own keys.
 */
expect?: unknown, };

export type EndpointStatus = "active" | "paused" | "disabled";

export type Error = { "fault": Fault } | "needsFetch" | { "wrongType": string };

export type Event = { fields: DeliveryFields, secretIndex: number, covers: Array<string>, isBatchEvent: boolean,
/**
 * For an inbox's event, whose request is long gone.
 */
headers: string | null, };

export type EventFilter = {
/**
 * The name of a state.
 */
state: string | null,
/**
 * Received at or after this time.
 */
since: number | null,
/**
 * The provider's type, exactly.
 */
eventType: string | null,
/**
 * The provider's id.
 */
id: string | null,
/**
 * The tenant's name.
 */
tenant: string | null,
/**
 * At most this many, newest first.
 */
limit: number | null, };

export type Exchange = { host: number, answer: [number, StoreAnswer] | null, };

export type Fault = {
/**
 * Its class.
 */
kind: FaultKind,
/**
 * Its text, which holds no secret.
 */
message: string,
/**
 * A refusal's code.
 */
code: string | null,
/**
 * For a time error, the seconds between the request's timestamp and the clock.
 */
seconds: number | null,
/**
 * The number under which the host keeps what was thrown.
 */
handle: number | null, };

export type FaultKind = "refused" | "config" | "store" | "reply" | "thrown";

export type Faults = {
/**
 * The same seed and the same calls give the same faults.
 */
seed?: number,
/**
 * A success is lost on its way back, so the delivery is retried.
 */
lost_response?: number,
/**
 * A successful attempt is sent again.
 */
duplicate?: number,
/**
 * An attempt is sent twice at once.
 */
concurrent_duplicate?: number,
/**
 * A delivery is held back for up to 5 s, so that later ones overtake it.
 */
reorder?: number,
/**
 * Before a retry, the endpoint switches to its next secret.
 */
rotate_secret?: number,
/**
 * How far ahead the time in signatures is: one value, or the least and the most.
 */
clock_skew?: number | readonly [number, number], };

export type FetchRequest = {
/**
 * An HTTPS URL that the provider's rules allow.
 */
url: string,
/**
 * The method.
 */
method: string,
/**
 * The headers.
 */
headers: Array<Header>,
/**
 * The body, which is empty for a `GET`.
 */
body: string | number[], };

export type Finding = {
/**
 * The name of the cause.
 */
cause: string,
/**
 * Whether the repaired request passes the signature check.
 */
proven: boolean,
/**
 * What happened, and the fix.
 */
message: string,
/**
 * All of that as one line for a log.
 */
line: string,
/**
 * The body that passes, where the cause is a changed body.
 */
repairedBody: string | number[] | null,
/**
 * The URL that passes, where the cause is a wrong URL.
 */
repairedUrl: string | null, };

export type FormField = { name: string, value: Bytes, };

export type GenerateKeys = { provider: Provider, publicKey: boolean,
/**
 * JSON.
 */
expect: string | null, };

export type Grade = "pass" | "warning" | "fault" | "skipped";

export type Header = {
/**
 * Its name.
 */
name: string,
/**
 * Its value.
 */
value: string, };

export type HostedStore = { store: number, host: number, };

export type InboxConfig = {
/**
 * Those that it shares with a receiver.
 */
receiver: ReceiverConfig,
/**
 * How many events this process runs at once.
 */
workers: number | null,
/**
 * The waits between an event's runs.
 */
retries: Array<number> | null,
/**
 * Whether there is a function that names each event's entity.
 */
hasOrderBy: boolean, };

export type Input = "resume" | { "named": string | null } | "returned" | "ignored" | { "replied": Reply } | { "fetched": Array<number> } | { "threw": {
/**
 * The error as text.
 */
message: string,
/**
 * The number under which the host keeps the error. It comes back in a `Fault`. A worker
 * needs only its latest error, so it can use one number for all.
 */
handle: number, } } | { "interrupted": {
/**
 * The error as text.
 */
message: string,
/**
 * As for `Threw`.
 */
handle: number, } };

export type KeyPair = {
/**
 * For a signer.
 */
signing: string,
/**
 * For a verifier.
 */
verifying: string, };

export type Keyed = { store: number, scope: string, key: string, config: ClaimConfig, };

export type LogLine = {
/**
 * An error, or else a warning.
 */
isError: boolean,
/**
 * One line, complete without `cause`.
 */
message: string,
/**
 * For hosts that can print a stack trace.
 */
cause: Fault | null, };

export type Method = "claim" | "complete" | "release" | "forget";

export type NewInbox = { verifier: number, store: number, routes: number | null, config: InboxConfig, logger: number, };

export type NewReceiver = { verifier: number, store: number | null, config: ReceiverConfig, logger: number, };

export type NewSender = { profile: string,
/**
 * `SenderOptions`.
 */
options: string, };

export type NewSigner = { provider: Provider, secrets: Array<SecretInput>, };

export type NewVerifier = { provider: Provider,
/**
 * Absent if each request comes with its tenant.
 */
secrets: Array<SecretInput> | null, config: VerifierConfig, };

export type Notice = {
/**
 * When, on the sender's clock.
 */
at: number,
/**
 * The endpoint's id.
 */
endpoint_id: string,
/**
 * Why it was switched off.
 */
reason: string,
/**
 * The last attempt's result.
 */
last_result: string,
/**
 * Stands in for the link to the endpoint's page.
 */
link: string,
/**
 * The whole text.
 */
message: string, };

export type Offered = { verifier: number, headers: string, now: number,
/**
 * `Options`, as JSON.
 */
options: string | null, };

export type Options = { request: RequestOptions, tenant: TenantInput | null, };

export type Provider = { "name": string } | { "json": string };

export type PublishOptions = {
/**
 * JSON: the payload, which goes into the provider's envelope.
 */
data?: unknown,
/**
 * The source event's id; a fresh one by default.
 */
event_id?: string,
/**
 * The `Content-Type`, in place of the profile's.
 */
content_type?: string, };

export type ReceivedResponse = {
/**
 * The status.
 */
status: number,
/**
 * Names are in lower case, repeats are joined, and credentials read `[redacted]`.
 */
headers: { [key in string]: string },
/**
 * The start of the body.
 */
body: string,
/**
 * Whether the body went on, or broke off.
 */
truncated: boolean, };

export type ReceiverConfig = {
/**
 * Whose records these are.
 */
scope: string | null,
/**
 * How long a claim lasts.
 */
claim: ClaimConfig,
/**
 * What the provider must quote in its set-up challenge.
 */
verifyToken: string | null,
/**
 * Whether each refusal's diagnosis is logged.
 */
diagnose: boolean,
/**
 * Whether there is a key function.
 */
hasKey: boolean,
/**
 * Whether there is an observer.
 */
hasObserver: boolean, };

export type Reply = {
/**
 * The HTTP status, as the handler gave it.
 */
status: number,
/**
 * The headers.
 */
headers: Array<Header>, };

export type Report = {
/**
 * The provider's name.
 */
provider: string,
/**
 * The scope that the event is recorded under.
 */
scope: string | null,
/**
 * The tenant's name.
 */
tenant: string | null,
/**
 * The event's id.
 */
id: string | null,
/**
 * The event's type.
 */
eventType: string | null,
/**
 * The name of the outcome.
 */
outcome: string,
/**
 * The seconds since the request arrived; for an inbox's worker, since the run began.
 */
duration: number,
/**
 * What went wrong.
 */
error: Fault | null,
/**
 * For an inbox's worker, which run this was, counted from 1.
 */
run: number | null,
/**
 * The `traceparent` that was given with the request.
 */
trace: string | null, };

export type RequestOptions = {
/**
 * The endpoint's public URL.
 */
url: string | null,
/**
 * The raw query string.
 */
query: string | null,
/**
 * The method, if it is not `POST`.
 */
method: string | null,
/**
 * The time, in place of the clock's.
 */
now: number | null,
/**
 * Replaces a receiver's scope.
 */
scope: string | null,
/**
 * A W3C `traceparent`, for reports.
 */
trace: string | null, };

export type Response = {
/**
 * The HTTP status.
 */
status: number,
/**
 * The headers.
 */
headers: Array<Header>,
/**
 * The body.
 */
body: string | number[],
/**
 * The name of the outcome.
 */
outcome: string,
/**
 * Whether the status is 2xx.
 */
isSuccess: boolean,
/**
 * What went wrong.
 */
error: Fault | null, };

export type Route = { routes: number,
/**
 * Absent for `otherwise`.
 */
patterns: Array<string> | null, handler: number, };

export type SchemeFacts = { name: string, json: string, hasId: boolean, signsUrl: boolean, retries: boolean, headerNames: Array<string>, covers: Array<string>, };

export type SecretInput = { "text": string } | { "bytes": Array<number> } | { "exact": Array<number> };

export type SeededFault = "lost_response" | "duplicate" | "concurrent_duplicate" | "reorder" | "rotate_secret" | "clock_skew";

export type Selection = { inbox: number, filter: EventFilter, };

export type SenderAnswer = null | string | number | Endpoint | Array<Endpoint> | DeliveryRecord | Array<DeliveryRecord> | Attempt | Array<Attempt> | Array<Notice> | CheckReport;

export type SenderCall = { sender: number,
/**
 * A `SenderOperation`.
 */
operation: string, secret: SecretInput | null, nextSecret: SecretInput | null,
/**
 * Whether the call's body is the event's.
 */
hasBody: boolean, };

export type SenderOperation = "name" | "now" | { "add_endpoint": { url: string, options: EndpointOptions, } } | { "update_endpoint": { id: string, url: string | null, events: Array<string> | null, headers: { [key in string]: string } | null, } } | { "delete_endpoint": { id: string, } } | { "rotate_secret": { id: string, } } | { "pause": { id: string, } } | { "resume": { id: string, } } | { "endpoint": { id: string, } } | "endpoints" | { "publish": { event: string, options: PublishOptions, } } | { "publish_sequence": { name: string, options: PublishOptions, } } | { "resend": { id: string, } } | { "send_test": { id: string, } } | { "check": { url: string, endpoint: EndpointOptions, event: string | null, content: PublishOptions, } } | { "stall": { seconds: number, } } | { "delivery": { id: string, } } | { "deliveries": { endpoint_id: string | null, status: DeliveryStatus | null, limit: number | null, } } | { "recent_attempts": { id: string, limit: number, } } | "dead_letters" | "notices" | "close";

export type SenderOptions = {
/**
 * Which addresses endpoints may have; loopback by default.
 */
targets?: Targets,
/**
 * A SQLite file that keeps endpoints, secrets, deliveries and the clock across restarts.
 */
state?: string,
/**
 * Event names to allow beside the profile's list.
 */
extra_events?: Array<string>,
/**
 * Runs the clock in real time, this many times faster. Without it the clock is virtual.
 */
speed?: number,
/**
 * The timeout of an attempt, in real time, in place of the profile's.
 */
timeout?: number,
/**
 * How long the virtual clock waits for a request that timed out; 10 s by default.
 */
linger?: number,
/**
 * How many deliveries one endpoint gets at a time; 1 by default.
 */
concurrency?: number,
/**
 * The Unix time at which the clock reads zero. Signatures then carry that clock's time.
 */
epoch?: number,
/**
 * A PEM file of certificates to trust in place of the system's.
 */
ca?: string,
/**
 * Seeded misbehaviour.
 */
faults?: Faults, };

export type SentRequest = {
/**
 * Where it went.
 */
url: string,
/**
 * Names are in lower case, repeats are joined, and custom headers and tokens read `[redacted]`.
 */
headers: { [key in string]: string },
/**
 * The bytes. A token in them reads `[redacted]` too.
 */
body: string, };

export type Sign = { signer: number, config: SignConfig, };

export type SignConfig = {
/**
 * The id, for the header that carries it.
 */
id: string | null,
/**
 * The event type, for the header that carries it.
 */
eventType: string | null,
/**
 * The attempt's number, for the header that carries it.
 */
attempt: number | null,
/**
 * The URL that the request goes to.
 */
url: string | null,
/**
 * The method, if it is not `POST`.
 */
method: string | null,
/**
 * The time, in place of the clock's.
 */
now: number | null,
/**
 * Further headers to send.
 */
headers: Array<Header>, };

export type Signed = {
/**
 * The body, if signing changed it. Copying the usual one back would cost more than its hash.
 */
changedBody: string | number[] | null,
/**
 * The headers to send.
 */
headers: Array<Header>,
/**
 * The URL to send to, if one was given.
 */
url: string | null, };

export type SignerFacts = { handle: number, provider: string, };

export type SqlStatement = { "createTable": { dialect: string, } } | { "claim": { dialect: string, scope: string | null, tenant: string | null, key: string | null, } } | { "purge": { dialect: string, age: number, } } | "requireTransaction" | "outsideTransaction";

export type Step = { "kind": "key", event: Event, } | { "kind": "order", event: Event, } | { "kind": "handle", event: Event, route: number | null, } | { "kind": "work" } | { "kind": "fetch", request: FetchRequest, timeout: number, limit: number, } | { "kind": "log", line: LogLine, } | { "kind": "report", report: Report, } | { "kind": "respond", response: Response, } | { "kind": "finished", runs: number, } | { "kind": "verified", event: Event, };

export type StepAnswers = { contract: number, step: number, answers: Array<StoreAnswer>, };

export type StoreAnswer = { "state": string } | { "applied": boolean } | { "failed": string };

export type StoreOperation = { method: Method, id: string, token: string, seconds: number, };

export type StoredEvent = {
/**
 * The provider's id for it.
 */
id: string | null,
/**
 * The provider's type for it.
 */
eventType: string | null,
/**
 * The tenant that it was sent to.
 */
tenant: string | null,
/**
 * The name of its state.
 */
state: string,
/**
 * How many times it has been run.
 */
attempts: number,
/**
 * Why its last run failed.
 */
error: string | null,
/**
 * When it was saved.
 */
receivedAt: number,
/**
 * The body, as it was sent.
 */
body: string | number[], };

export type Targets = "loopback" | "private" | "public";

export type TenantInput = { name: string, secrets: Array<SecretInput>, };

export type Unread = "tooLarge" | "broken" | { "consumed": string } | { "lookupFailed": {
/**
 * The error as text.
 */
message: string,
/**
 * The number under which the host keeps the error.
 */
handle: number, } };

export type UnreadRequest = { endpoint: number, why: Unread, };

export type UseClaim = { claim: number, action: ClaimAction, };

export type Verified = { verifier: number, headers: string,
/**
 * Whether the body is one event of that request's batch.
 */
isBatchEvent: boolean, };

export type VerifierConfig = {
/**
 * How far a timestamp may be from the clock.
 */
tolerance: number | null,
/**
 * Accepts an authentic request however old it is.
 */
dangerouslyIgnoreTimestamp: boolean,
/**
 * The limit on a body, in bytes.
 */
maxBody: number | null,
/**
 * Whom a request must be for: a JSON object of texts, numbers or lists.
 */
expect: string | null,
/**
 * What the provider's key service asks for: a JSON object of texts.
 */
credentials: string | null,
/**
 * PEM certificates, in place of the built-in root.
 */
roots: Array<string> | null,
/**
 * Whether the host fetches keys, in place of the built-in client.
 */
hasFetch: boolean, };

export type VerifierFacts = { handle: number,
/**
 * For calls that cannot wait, if it fetches keys: a key that is due for a refresh still serves.
 */
withoutRefresh: number | null, provider: string, headerNames: Array<string>, covers: Array<string>, wrapsPayload: boolean, fetches: boolean, tolerance: number | null, maxBody: number, };

export type Working = { inbox: number, isWorking: boolean, };
