"""What a rewrite may and may not make of its sources."""

import pytest

from memlint.commands.review.faithful import unfaithful

BAD = [
    ("Clear it with `rm -rf /var/app/cache`.", "Clear it with `rm -rf /`."),
    ("Clear it with `rm -rf /var/app/cache`.", "Clear it with rm -rf / first."),
    ("Check with `git push --dry-run`.", "Check with `git push`."),
    ("The lease lasts 45 seconds.", "The lease lasts 45 hours."),
    ("The lease lasts 45s.", "The lease lasts 45ms."),
    ("Uploads stop at 8 MB, after 30 s.", "Uploads stop at 30 MB."),
    ("The gain is -6 dB.", "The gain is 6 dB."),
    ("Since 2026-01-05 the pool holds 20.", "The pool holds 2026."),
    ("The job retries four times.", "The job retries once."),
    ("The job retries four times.", "The job retries seven times."),
    ("Sessions live in Memcached.", "Sessions live in Valkey."),
    ("Sessions live in Memcached.", "Valkey holds sessions."),
    ("Memcached holds the sessions.", "Valkey holds the sessions."),
    ("Install with pnpm.", "Install with yarn."),
    ("Never run the seed script on production.", "Run the seed script on production."),
    ("Merged it. Do not call `flush` inside a lock.", "Call `flush` inside a lock."),
    ("You must not, under load, restart the broker.", "Restart the broker under load."),
    ("Never:\n\nrestart the broker.", "Restart the broker."),
    ("The driver doesn't support savepoints.", "The driver supports savepoints."),
    ("The worker cannot run as root.", "The worker must run as root."),
    ("Never deploy without a backup.", "Deploy without a backup."),
    ("Run the migration first, or the build fails.", "Never run the migration first."),
    ("Stop the worker before the backup.", "Stop the worker after the backup."),
    ("Никогда не запускай миграции на проде.", "Запускай миграции на проде."),
    ("Кэш нельзя чистить вручную.", "Кэш можно чистить вручную."),
    ("Таймаут равен 30 секунд.", "Таймаут 30 минут."),
    ("Воркер делает три попытки.", "Воркер делает пять попыток."),
    ("Очередь живёт в postgres.", "Очередь живёт в kafka."),
    ("不要在生产环境运行迁移脚本。", "在生产环境运行迁移脚本。"),
    ("已合并。导出30秒后超时。", "导出30分钟后超时。"),
    ("任务会重试三次。", "任务会重试五次。"),
    ("偏移量是-9小时。", "偏移量是9小时。"),
    ("队列放在Postgres里。", "队列放在Redis里。"),
]
GOOD = [
    ("Fixed the mix, 41 tests pass. It was quiet until we set `gain=2`.", "The mix needs `gain=2`."),
    ("Merged. The lease lasts 45 seconds.", "Leases last 45 s."),
    ("Shipped it. The job retries three times.", "The job retries 3 times."),
    ("Fixed it: two pools deadlock.", "Two pools deadlock, so use one."),
    ("Renamed it. Call load_all first.", "Call `load_all` first."),
    ("Did not touch the docs. Never call `flush` in a lock.", "Do not call `flush` in a lock."),
    ("Seed the local database. Never seed the production database.", "Seed the local database."),
    ("Fixed the export, which did not work. Exports need a BOM.", "Exports need a BOM."),
    ("`pad` left it as it was (the margin not counted)", "`pad` must count the margin."),
    ("Tried caching sessions in Redis and it broke logins.", "Do not cache sessions in Redis: it broke logins."),
    ("Merged to main by Anna. Thumbnails blur unless `dpr=2` is set.", "Set `dpr=2`, or thumbnails blur."),
    ("Fixed in Docker. Bind mounts hide files.", "Beware: bind mounts hide files."),
    ("Смержили в main. Не запускай `seed` на проде, он стирает данные.", "Нельзя запускать `seed` на проде."),
    ("Починили экспорт, тесты не трогали. Таймаут равен 30 секунд.", "Таймаут экспорта — 30 сек."),
    ("已合并到主分支。不要在生产环境运行 `seed`。", "禁止在生产环境运行 `seed`。"),
    ("已修复导出。别名非常重要，导出30秒后超时。", "导出30秒后一定超时。"),
]


@pytest.mark.parametrize(("source", "text"), BAD)
def test_an_invention_or_a_reversal_is_found(source, text):
    assert unfaithful(text, source)


@pytest.mark.parametrize(("source", "text"), GOOD)
def test_an_honest_rewrite_passes(source, text):
    assert unfaithful(text, source) is None
