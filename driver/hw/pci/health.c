// SPDX-License-Identifier: GPL-2.0-only
/*
 * Enabling the device, and deciding that it is lost.
 *
 * Whoever waits for a command watches the device meanwhile. Jobs may run for
 * ever, so while there are any, a watchdog asks the device for a sign of life
 * instead. An idle device is not watched.
 */

#include <linux/delay.h>
#include <linux/iopoll.h>
#include <linux/moduleparam.h>

#include "card.h"

#define MIN_TIMEOUT_MS		100
#define MAX_TIMEOUT_MS		100000
/* How long a device that is already given up may take to confirm that it has stopped */
#define LAST_WORD_MS		500
#define MAX_INTERVAL		(HZ / 10)

static unsigned int timeout_ms = 10000;

static int timeout_set(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS);
}

static const struct kernel_param_ops timeout_ops = {
	.set = timeout_set,
	.get = param_get_uint,
};

module_param_cb(timeout_ms, &timeout_ops, &timeout_ms, 0644);
MODULE_PARM_DESC(timeout_ms, "Silence after which a PCI device is lost (100 to 100000; 10000)");

/* The silence, in jiffies, after which a device is lost */
unsigned long hmmgpu_card_patience(void)
{
	return msecs_to_jiffies(READ_ONCE(timeout_ms));
}

static int switch_device(struct hmmgpu_card *card, u32 value, unsigned int ms)
{
	u32 enabled;
	int err;

	writel(value, &card->regs->enable);
	writel(HMMGPU_DOORBELL_CONTROL, card->doorbell);
	err = readl_poll_timeout(&card->regs->enabled, enabled, enabled == value || enabled == ~0U,
				 USEC_PER_MSEC, ms * USEC_PER_MSEC);
	return enabled == ~0U ? -ENODEV : err;
}

/* Even a device that does not answer makes no access after this. */
static void cut_off(struct hmmgpu_card *card, unsigned int ms)
{
	switch_device(card, 0, ms);
	pci_clear_master(card->pdev);
}

static void set_running(struct hmmgpu_card *card, bool running)
{
	lockdep_assert_held(&card->loss_lock);

	spin_lock_irq(&card->event_lock);
	WRITE_ONCE(card->running, running);
	if (!running)
		hmmgpu_card_abandon_jobs(card);
	spin_unlock_irq(&card->event_lock);
	wake_up_all(&card->progress);
}

int hmmgpu_card_enable(struct hmmgpu_card *card)
{
	struct hmmgpu_watchdog *watchdog = &card->watchdog;
	int err;

	/* Neither 0, nor what an absent device reads as, nor what the last driver left */
	card->epoch = readl(&card->regs->enabled) % S32_MAX + 1;

	hmmgpu_rings_program(card);
	pci_set_master(card->pdev);
	err = switch_device(card, card->epoch, READ_ONCE(timeout_ms));
	if (err) {
		dev_err(card->hw.dev, "the device does not start (its error is %u)\n",
			readl(&card->regs->error));
		cut_off(card, LAST_WORD_MS);
		return err;
	}

	card->fault_drops = readl(&card->regs->fault_drops);
	watchdog->ping = readl(&card->regs->pong);
	watchdog->interval = MAX_INTERVAL;
	watchdog->silent = 0;
	watchdog->complaint = NULL;

	mutex_lock(&card->loss_lock);
	set_running(card, true);
	mutex_unlock(&card->loss_lock);
	return 0;
}

/* The order matters: nobody may reuse a page, or see work fail, any sooner. */
static void give_up(struct hmmgpu_card *card, unsigned int ms)
{
	cut_off(card, ms);
	hmmgpu_device_lost(&card->hw);
	set_running(card, false);
}

void hmmgpu_card_disable(struct hmmgpu_card *card)
{
	mutex_lock(&card->loss_lock);
	if (card->running)
		give_up(card, READ_ONCE(timeout_ms));
	mutex_unlock(&card->loss_lock);

	cancel_delayed_work_sync(&card->watchdog.work);
}

/* Give the device up. On return it cannot reach memory, whoever noticed first. */
void hmmgpu_card_lose(struct hmmgpu_card *card, const char *why)
{
	mutex_lock(&card->loss_lock);
	if (card->running) {
		dev_err(card->hw.dev, "device lost: %s\n", why);
		give_up(card, LAST_WORD_MS);
		hmmgpu_card_recover(card);
	}
	mutex_unlock(&card->loss_lock);
}

/* Lose a device that is plainly gone, without waiting for it. Returns whether it runs. */
bool hmmgpu_card_check(struct hmmgpu_card *card)
{
	u32 enabled = readl(&card->regs->enabled);

	if (enabled == ~0U || pci_channel_offline(card->pdev))
		hmmgpu_card_lose(card, "it has left the bus");
	else if (enabled != card->epoch)
		hmmgpu_card_lose(card, "it has stopped by itself");
	return READ_ONCE(card->running);
}

/* hmmgpu_card_lose(), soon, for callers that cannot sleep */
void hmmgpu_card_complain(struct hmmgpu_card *card, const char *why)
{
	WRITE_ONCE(card->watchdog.complaint, why);
	mod_delayed_work(card->watchdog.queue, &card->watchdog.work, 0);
}

void hmmgpu_card_watch(struct hmmgpu_card *card)
{
	struct hmmgpu_watchdog *watchdog = &card->watchdog;

	queue_delayed_work(watchdog->queue, &watchdog->work, READ_ONCE(watchdog->interval));
}

static bool answers_pings(struct hmmgpu_card *card)
{
	struct hmmgpu_watchdog *watchdog = &card->watchdog;

	if (readl(&card->regs->pong) != watchdog->ping) {
		watchdog->silent += watchdog->interval;
		return watchdog->silent <= hmmgpu_card_patience();
	}

	watchdog->silent = 0;
	writel(++watchdog->ping, &card->regs->ping);
	writel(HMMGPU_DOORBELL_CONTROL, card->doorbell);
	return true;
}

static bool obeys_cancels(struct hmmgpu_card *card)
{
	struct hmmgpu_watchdog *watchdog = &card->watchdog;
	bool obeys;

	spin_lock_irq(&card->event_lock);
	watchdog->stubborn = card->cancelled ? watchdog->stubborn + watchdog->interval : 0;
	obeys = watchdog->stubborn <= hmmgpu_card_patience();
	spin_unlock_irq(&card->event_lock);
	return obeys;
}

static void watchdog_work(struct work_struct *work)
{
	struct hmmgpu_card *card = container_of(work, struct hmmgpu_card, watchdog.work.work);
	struct hmmgpu_watchdog *watchdog = &card->watchdog;
	const char *complaint;
	bool missed;

	if (!READ_ONCE(card->running) || !hmmgpu_card_check(card))
		return;

	missed = hmmgpu_card_take_events(card);

	complaint = READ_ONCE(watchdog->complaint);
	if (!complaint && !answers_pings(card))
		complaint = "it does not answer";
	if (!complaint && !obeys_cancels(card))
		complaint = "it does not end cancelled jobs";
	if (complaint) {
		hmmgpu_card_lose(card, complaint);
		return;
	}

	/* Look often while interrupts seem to go missing. */
	WRITE_ONCE(watchdog->interval,
		   missed ? 1 : min_t(unsigned long, 2 * watchdog->interval, MAX_INTERVAL));
	if (READ_ONCE(card->jobs))
		hmmgpu_card_watch(card);
}

static void health_fini(void *data)
{
	struct hmmgpu_card *card = data;

	destroy_workqueue(card->watchdog.queue);
}

int hmmgpu_card_health_init(struct hmmgpu_card *card)
{
	mutex_init(&card->loss_lock);
	INIT_DELAYED_WORK(&card->watchdog.work, watchdog_work);

	card->watchdog.queue = alloc_ordered_workqueue("hmmgpu-watchdog", WQ_MEM_RECLAIM);
	if (!card->watchdog.queue)
		return -ENOMEM;
	return devm_add_action_or_reset(card->hw.dev, health_fini, card);
}
