-- The empty tables of format 0006 on PostgreSQL, as commit 2d285f5 made them. The text is from
-- `pg_dump --schema-only`. Tests fill them with the made-up rows of format-0006.sql. Never edit it.

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);

CREATE TABLE public.collections (
    repo_id integer NOT NULL,
    part character varying NOT NULL,
    state character varying NOT NULL,
    message character varying NOT NULL,
    done integer NOT NULL,
    total integer NOT NULL,
    attempted_at bigint,
    finished_at bigint,
    cursor json
);

CREATE TABLE public.deliveries (
    id integer NOT NULL,
    digest_id integer NOT NULL,
    channel character varying NOT NULL,
    destination character varying NOT NULL,
    state character varying NOT NULL,
    attempts integer NOT NULL,
    due_at bigint,
    sent_at bigint,
    error character varying NOT NULL
);

CREATE SEQUENCE public.deliveries_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.deliveries_id_seq OWNED BY public.deliveries.id;

CREATE TABLE public.digests (
    id integer NOT NULL,
    name character varying NOT NULL,
    slot bigint,
    made_at bigint NOT NULL,
    start bigint NOT NULL,
    "end" bigint NOT NULL,
    subject character varying NOT NULL,
    facts json NOT NULL,
    text character varying NOT NULL,
    markdown character varying NOT NULL,
    html character varying NOT NULL,
    slack json NOT NULL,
    chart bytea
);

CREATE SEQUENCE public.digests_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.digests_id_seq OWNED BY public.digests.id;

CREATE TABLE public.episodes (
    view character varying NOT NULL,
    target_id integer NOT NULL,
    number integer NOT NULL,
    repo_id integer NOT NULL,
    kind character varying NOT NULL,
    issue integer NOT NULL,
    start bigint NOT NULL,
    "end" bigint,
    reason character varying,
    outcome character varying,
    resumed_at bigint,
    next_start bigint
);

CREATE TABLE public.events (
    issue_id integer NOT NULL,
    "position" integer NOT NULL,
    at bigint NOT NULL,
    kind character varying NOT NULL,
    actor character varying NOT NULL,
    url character varying NOT NULL,
    text character varying NOT NULL,
    state_reason character varying NOT NULL,
    inferred boolean NOT NULL
);

CREATE TABLE public.failures (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    at bigint NOT NULL,
    message character varying NOT NULL
);

CREATE SEQUENCE public.failures_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.failures_id_seq OWNED BY public.failures.id;

CREATE TABLE public.issues (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    number integer NOT NULL,
    node_id character varying NOT NULL,
    url character varying NOT NULL,
    author character varying NOT NULL,
    labels text NOT NULL,
    assignees text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    closed_at bigint,
    deleted_at bigint,
    fetched_at bigint,
    error_signature character varying NOT NULL,
    error_key character varying DEFAULT ''::character varying NOT NULL,
    only_key character varying DEFAULT ''::character varying NOT NULL,
    association character varying DEFAULT ''::character varying NOT NULL,
    gap character varying DEFAULT ''::character varying NOT NULL
);

CREATE SEQUENCE public.issues_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.issues_id_seq OWNED BY public.issues.id;

CREATE TABLE public.job_results (
    run_id integer NOT NULL,
    name character varying NOT NULL,
    attempt integer NOT NULL,
    job_key character varying NOT NULL,
    conclusion character varying NOT NULL,
    url character varying NOT NULL
);

CREATE TABLE public.jobs (
    target_id integer NOT NULL,
    workflow character varying NOT NULL,
    platform character varying NOT NULL,
    job character varying NOT NULL,
    config character varying NOT NULL
);

CREATE TABLE public.labels (
    target_id integer NOT NULL,
    name character varying NOT NULL,
    is_owner boolean NOT NULL
);

CREATE TABLE public.leases (
    name character varying NOT NULL,
    holder character varying NOT NULL,
    expires_at bigint NOT NULL
);

CREATE TABLE public.missing_tests (
    repo_id integer NOT NULL,
    key character varying NOT NULL,
    file character varying NOT NULL,
    path character varying NOT NULL,
    candidates text NOT NULL,
    since bigint NOT NULL
);

CREATE TABLE public.platforms (
    name character varying NOT NULL
);

CREATE TABLE public.queue (
    repo_id integer NOT NULL,
    number integer NOT NULL,
    node_id character varying NOT NULL
);

CREATE TABLE public.reports (
    run_id integer NOT NULL,
    key character varying NOT NULL,
    at bigint NOT NULL,
    problem character varying NOT NULL
);

CREATE TABLE public.repositories (
    id integer NOT NULL,
    name character varying NOT NULL,
    ci_rules character varying NOT NULL,
    disabled_prefix character varying NOT NULL,
    unstable_prefix character varying NOT NULL,
    parser_version integer NOT NULL,
    version integer NOT NULL,
    sample boolean NOT NULL,
    access character varying NOT NULL,
    as_of bigint,
    watermark bigint,
    checked_at bigint,
    scanned_at bigint,
    scan_started_at bigint,
    scan_cursor character varying,
    scan_done integer NOT NULL,
    scan_total integer NOT NULL,
    source_scanned_at bigint,
    polled_at bigint,
    attempted_at bigint,
    waiting_until bigint,
    budget_remaining integer,
    budget_limit integer,
    error character varying NOT NULL,
    owner_labels text,
    platforms text,
    has_unlisted_issues boolean DEFAULT false NOT NULL
);

CREATE SEQUENCE public.repositories_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.repositories_id_seq OWNED BY public.repositories.id;

CREATE TABLE public.results (
    run_id integer NOT NULL,
    job character varying NOT NULL,
    test_key character varying NOT NULL,
    platforms text NOT NULL,
    at bigint NOT NULL,
    url character varying NOT NULL,
    passed integer NOT NULL,
    failed integer NOT NULL,
    error character varying NOT NULL
);

CREATE TABLE public.revisions (
    issue_id integer NOT NULL,
    "position" integer NOT NULL,
    at bigint NOT NULL,
    title character varying NOT NULL,
    body character varying
);

CREATE TABLE public.runs (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    key character varying NOT NULL,
    name character varying NOT NULL,
    at bigint NOT NULL,
    url character varying NOT NULL,
    cursor json
);

CREATE SEQUENCE public.runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;

CREATE TABLE public.skips (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    issue integer NOT NULL,
    path character varying NOT NULL,
    line integer NOT NULL,
    function character varying NOT NULL,
    start bigint NOT NULL,
    "end" bigint,
    suite character varying,
    rivals text DEFAULT '[]'::text NOT NULL,
    added_in character varying DEFAULT ''::character varying NOT NULL,
    removed_in character varying DEFAULT ''::character varying NOT NULL
);

CREATE SEQUENCE public.skips_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.skips_id_seq OWNED BY public.skips.id;

CREATE TABLE public.spans (
    id integer NOT NULL,
    issue_id integer NOT NULL,
    target_id integer NOT NULL,
    platform character varying,
    action character varying NOT NULL,
    effective boolean NOT NULL,
    start bigint NOT NULL,
    "end" bigint,
    reason character varying,
    outcome character varying,
    evidence_url character varying,
    evidence character varying,
    job_name character varying,
    module character varying,
    file character varying
);

CREATE SEQUENCE public.spans_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.spans_id_seq OWNED BY public.spans.id;

CREATE TABLE public.subscriptions (
    name character varying NOT NULL,
    served_at bigint NOT NULL,
    ledger json NOT NULL
);

CREATE TABLE public.suites (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    name character varying NOT NULL
);

CREATE SEQUENCE public.suites_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.suites_id_seq OWNED BY public.suites.id;

CREATE TABLE public.targets (
    id integer NOT NULL,
    repo_id integer NOT NULL,
    kind character varying NOT NULL,
    key character varying NOT NULL,
    name character varying NOT NULL,
    search_text character varying NOT NULL
);

CREATE SEQUENCE public.targets_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.targets_id_seq OWNED BY public.targets.id;

CREATE TABLE public.tests (
    target_id integer NOT NULL,
    suite_id integer NOT NULL,
    module character varying NOT NULL,
    file character varying NOT NULL
);

ALTER TABLE ONLY public.deliveries ALTER COLUMN id SET DEFAULT nextval('public.deliveries_id_seq'::regclass);

ALTER TABLE ONLY public.digests ALTER COLUMN id SET DEFAULT nextval('public.digests_id_seq'::regclass);

ALTER TABLE ONLY public.failures ALTER COLUMN id SET DEFAULT nextval('public.failures_id_seq'::regclass);

ALTER TABLE ONLY public.issues ALTER COLUMN id SET DEFAULT nextval('public.issues_id_seq'::regclass);

ALTER TABLE ONLY public.repositories ALTER COLUMN id SET DEFAULT nextval('public.repositories_id_seq'::regclass);

ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);

ALTER TABLE ONLY public.skips ALTER COLUMN id SET DEFAULT nextval('public.skips_id_seq'::regclass);

ALTER TABLE ONLY public.spans ALTER COLUMN id SET DEFAULT nextval('public.spans_id_seq'::regclass);

ALTER TABLE ONLY public.suites ALTER COLUMN id SET DEFAULT nextval('public.suites_id_seq'::regclass);

ALTER TABLE ONLY public.targets ALTER COLUMN id SET DEFAULT nextval('public.targets_id_seq'::regclass);

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);

ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_pkey PRIMARY KEY (repo_id, part);

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.digests
    ADD CONSTRAINT digests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.episodes
    ADD CONSTRAINT episodes_pkey PRIMARY KEY (view, target_id, number);

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (issue_id, "position");

ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.issues
    ADD CONSTRAINT issues_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.job_results
    ADD CONSTRAINT job_results_pkey PRIMARY KEY (run_id, name, attempt);

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (target_id);

ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (target_id, name);

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.missing_tests
    ADD CONSTRAINT missing_tests_pkey PRIMARY KEY (repo_id, key);

ALTER TABLE ONLY public.platforms
    ADD CONSTRAINT platforms_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (repo_id, number);

ALTER TABLE ONLY public.reports
    ADD CONSTRAINT reports_pkey PRIMARY KEY (run_id, key);

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_name_key UNIQUE (name);

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (run_id, job, test_key);

ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (issue_id, "position");

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.skips
    ADD CONSTRAINT skips_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.suites
    ADD CONSTRAINT suites_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tests
    ADD CONSTRAINT tests_pkey PRIMARY KEY (target_id);

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT uq_deliveries_destination UNIQUE (digest_id, channel, destination);

ALTER TABLE ONLY public.digests
    ADD CONSTRAINT uq_digests_slot UNIQUE (name, slot);

ALTER TABLE ONLY public.issues
    ADD CONSTRAINT uq_issues_number UNIQUE (repo_id, number);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT uq_runs_key UNIQUE (repo_id, key);

ALTER TABLE ONLY public.suites
    ADD CONSTRAINT uq_suites_name UNIQUE (repo_id, name);

ALTER TABLE ONLY public.targets
    ADD CONSTRAINT uq_targets_key UNIQUE (repo_id, key);

CREATE INDEX ix_deliveries_due_at ON public.deliveries USING btree (due_at);

CREATE INDEX ix_episodes_target_id ON public.episodes USING btree (target_id);

CREATE INDEX ix_issues_closed_at ON public.issues USING btree (closed_at, repo_id);

CREATE INDEX ix_issues_fetched_at ON public.issues USING btree (fetched_at, repo_id);

CREATE INDEX ix_issues_gap ON public.issues USING btree (gap, repo_id);

CREATE INDEX ix_job_results_job_key ON public.job_results USING btree (job_key);

CREATE INDEX ix_labels_name ON public.labels USING btree (name);

CREATE INDEX ix_results_test_key ON public.results USING btree (test_key);

CREATE INDEX ix_skips_issue ON public.skips USING btree (issue);

CREATE INDEX ix_spans_end ON public.spans USING btree ("end");

CREATE INDEX ix_spans_issue_id ON public.spans USING btree (issue_id);

CREATE INDEX ix_spans_target_id ON public.spans USING btree (target_id);

CREATE INDEX ix_targets_name ON public.targets USING btree (name);

CREATE INDEX ix_tests_suite_id ON public.tests USING btree (suite_id);

ALTER TABLE ONLY public.collections
    ADD CONSTRAINT collections_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_digest_id_fkey FOREIGN KEY (digest_id) REFERENCES public.digests(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.episodes
    ADD CONSTRAINT episodes_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_issue_id_fkey FOREIGN KEY (issue_id) REFERENCES public.issues(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.failures
    ADD CONSTRAINT failures_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.issues
    ADD CONSTRAINT issues_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.job_results
    ADD CONSTRAINT job_results_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.labels
    ADD CONSTRAINT labels_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.missing_tests
    ADD CONSTRAINT missing_tests_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.queue
    ADD CONSTRAINT queue_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.reports
    ADD CONSTRAINT reports_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_issue_id_fkey FOREIGN KEY (issue_id) REFERENCES public.issues(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.skips
    ADD CONSTRAINT skips_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_issue_id_fkey FOREIGN KEY (issue_id) REFERENCES public.issues(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_platform_fkey FOREIGN KEY (platform) REFERENCES public.platforms(name);

ALTER TABLE ONLY public.spans
    ADD CONSTRAINT spans_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.suites
    ADD CONSTRAINT suites_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.targets
    ADD CONSTRAINT targets_repo_id_fkey FOREIGN KEY (repo_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tests
    ADD CONSTRAINT tests_suite_id_fkey FOREIGN KEY (suite_id) REFERENCES public.suites(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tests
    ADD CONSTRAINT tests_target_id_fkey FOREIGN KEY (target_id) REFERENCES public.targets(id) ON DELETE CASCADE;
